#include "HeterogeneousCore/Jit/interface/JitKernel.h"

#include <algorithm>
#include <atomic>
#include <forward_list>
#include <mutex>

#include "HeterogeneousCore/Jit/interface/Expressions.h"
#include "HeterogeneousCore/Jit/src/ProgramCache.h"
#include "HeterogeneousCore/Jit/src/ProgramRow.h"
#include "HeterogeneousCore/Jit/src/SourceFiles.h"

namespace sluice {
  class JitKernel::State {
   public:
    explicit State(detail::Program made) : program(std::move(made)) {}

    /// On the path of every event, so it takes no lock once the kernel is loaded.
    std::shared_ptr<detail::KernelInfo const> const& kernel_on(Device device) {
      if (auto const* const found = find(device)) return found->kernel;
      std::scoped_lock const lock(loading_);
      if (auto const* const found = find(device)) return found->kernel;
      auto const architecture = device.capabilities().runs_device_code ? device.properties().architecture : "";
      auto kernel = obtain(device.backend(), architecture, device);
      loaded_.push_front({device, std::move(kernel), latest_.load()});
      latest_.store(&loaded_.front(), std::memory_order_release);
      return loaded_.front().kernel;
    }

    std::shared_ptr<detail::KernelInfo const> obtain(Backend backend, std::string const& architecture,
                                                     std::optional<Device> device) {
      auto const compiler = capabilities_of(backend).runs_device_code ? detail::device_compiler(program, architecture)
                                                                      : detail::host_compiler(program);
      auto answer = detail::cached_program(program, *compiler, device);
      ++(answer.was_compiled ? compiled : cached);
      return std::move(answer.kernel);
    }

    /// Only a user's own code is worth watching.
    std::shared_ptr<detail::KernelInfo const> const& kernel_for(Launcher& launcher) {
      if (!recorder_of(launcher).is_watched() || !program.is_users_code) return kernel_on(launcher.device());
      std::scoped_lock const lock(loading_);
      if (watched_) return watched_;
      auto watched = program;
      watched.is_watched = true;
      return watched_ = detail::cached_program(watched, *detail::host_compiler(watched), launcher.device()).kernel;
    }

    detail::Program const program;
    std::atomic<std::uint64_t> compiled = 0;
    std::atomic<std::uint64_t> cached = 0;

   private:
    struct Loaded {
      Device device;
      std::shared_ptr<detail::KernelInfo const> kernel;
      Loaded const* earlier;
    };

    Loaded const* find(Device device) const {
      auto const* at = latest_.load(std::memory_order_acquire);
      while (at && at->device != device) at = at->earlier;
      return at;
    }

    std::mutex loading_;
    std::forward_list<Loaded> loaded_;
    std::shared_ptr<detail::KernelInfo const> watched_;
    std::atomic<Loaded const*> latest_ = nullptr;
  };

  JitKernel::JitKernel(detail::Program program) : state_(std::make_shared<State>(std::move(program))) {}

  JitKernel JitKernel::from_expression(std::string_view text, Schema const& inputs, Schema const& parameters) {
    auto const find = [&](std::string const& name) {
      auto const place = find_column(inputs, name);
      return place ? std::optional(inputs[*place]) : std::nullopt;
    };
    ExpressionCompiler compiler({find, [&] { return column_names(inputs); },
                                 [&](std::string const& name) { return find_column(inputs, name).has_value(); }});
    for (auto const& input : inputs) compiler.add_input(input);
    for (auto const& parameter : parameters) compiler.add_parameter(parameter.name, parameter.type);
    compiler.add_output("result", Expression(std::string(text), "the expression"));
    return compiler.finish();
  }

  JitKernel JitKernel::from_source(std::string code, std::string const& function, JitSignature signature) {
    return JitKernel(detail::function_program(std::move(code), {}, function, std::move(signature)));
  }

  JitKernel JitKernel::from_file(std::filesystem::path const& file, std::string const& function,
                                 JitSignature signature) {
    return JitKernel(detail::function_program(detail::read_source(file), file, function, std::move(signature)));
  }

  JitSignature const& JitKernel::signature() const { return state_->program.signature; }

  void JitKernel::load(Device device, bool /*debug*/) const { state_->kernel_on(device); }

  void JitKernel::compile(Backend backend, int compute_capability) const {
    compile(backend, compute_capability == 0 ? "" : fmt::format("sm_{}", compute_capability));
  }

  void JitKernel::compile(Backend backend, std::string const& architecture) const {
    bool const is_gpu = capabilities_of(backend).runs_device_code;
    if (is_gpu && backend != gpu_backend()) throw detail::Unavailable("{}", why_unavailable(backend));
    for (auto const& one : is_gpu&& architecture.empty() ? detail::built_architectures() : std::vector{architecture}) {
      state_->obtain(backend, one, {});
    }
  }

  JitCounts JitKernel::counts() const { return {state_->compiled, state_->cached}; }

  std::shared_ptr<detail::KernelInfo const> const& code_of(JitKernel const& kernel, Device device) {
    return kernel.state_->kernel_on(device);
  }

  std::string sources_of(JitKernel const& kernel) {
    auto const& program = kernel.state_->program;
    auto text = program.linked;
    // The first header is Sluice's own, and each other starts with a line that has its path.
    for (auto const& header : std::span(program.headers).subspan(1))
      text += header.text.substr(header.text.find('\n') + 1);
    return text;
  }

  void JitKernel::launch_with(Launcher& launcher, Extent size, std::span<JitArgument const> arguments) const {
    auto const& program = state_->program;

    auto const& kernel = state_->kernel_for(launcher);
    detail::ProgramRow row(recorder_of(launcher), program, size, arguments);
    if (program.checks.empty()) return row.launch(kernel);
    launcher.with_scratch([&] { row.launch(kernel); });
  }
}  // namespace sluice
