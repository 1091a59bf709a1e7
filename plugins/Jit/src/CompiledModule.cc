#include "plugins/Jit/src/CompiledModule.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

namespace sluice {
  namespace {
    using Arguments = boost::container::small_vector<JitArgument, 16>;
  }  // namespace

  void CompiledModule::load_kernels(Device device) {
    for (auto const& warning : std::exchange(warnings_, {})) fmt::print(stderr, "sluice: warning: {}\n", warning);
    kernel().load(device);
  }

  void CompiledModule::note_names(Expression const& expression) {
    for (auto const& name : expression.names()) {
      names_used_.push_back(name);
      if (std::ranges::count(*parameters_, name, &Entry::name) == 0 && std::ranges::count(names_added, name) == 0) {
        names_read.push_back(name);
      }
    }
  }

  void CompiledModule::declare_parameters(ExpressionCompiler& compiler, ColumnFinder const& finder) {
    for (auto const& entry : *parameters_) {
      if (finder.has(entry.name) || std::ranges::count(names_added, entry.name) > 0) {
        entry.reject("a column has the same name");
      }
      // It may be a typing mistake, or its expression may have been replaced.
      if (std::ranges::count(names_used_, entry.name) == 0) warnings_.push_back(entry.origin + " is not used");
      if (auto const* const flag = std::get_if<bool>(&entry.value)) {
        compiler.add_flag(entry.name, *flag);
      } else if (auto const* const whole = std::get_if<std::int64_t>(&entry.value)) {
        compiler.add_whole_number(entry.name, *whole);
      } else if (auto const* const fraction = std::get_if<double>(&entry.value)) {
        compiler.add_parameter(entry.name);
        values_.emplace_back(*fraction);
      } else {
        entry.reject("it must be a number, true or false");
      }
    }
  }

  void CompiledModule::use(JitKernel kernel) {
    set_columns(kernel.signature().inputs, keeps_rows ? kernel.signature().outputs : Schema());
    kernel_ = std::move(kernel);
  }

  void CompiledModule::launch(ScopedContext& ctx, DeviceTable const& in, std::span<JitArgument const> outputs) const {
    Arguments arguments;
    for (std::size_t i = 0; i < kernel().signature().inputs.size(); ++i) arguments.emplace_back(in, i);
    arguments.insert(arguments.end(), values_.begin(), values_.end());
    arguments.insert(arguments.end(), outputs.begin(), outputs.end());
    kernel().launch_with(ctx, in.size, {arguments.data(), arguments.size()});
  }

  void CompiledModule::produce(ScopedContext& ctx) const {
    auto const in = get_input(ctx);
    auto const out = make_output(ctx, in.size);
    Arguments outputs;
    for (std::size_t i = 0; i < out.columns.size(); ++i) outputs.emplace_back(out, i, true);
    launch(ctx, in, {outputs.data(), outputs.size()});
  }
}  // namespace sluice
