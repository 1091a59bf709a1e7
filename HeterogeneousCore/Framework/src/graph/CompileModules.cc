#include "HeterogeneousCore/Framework/src/graph/CompileModules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  namespace {
    std::vector<std::pair<GraphModule const*, CompiledAtRunTime*>> compiled_modules(Graph const& graph) {
      std::vector<std::pair<GraphModule const*, CompiledAtRunTime*>> found;
      for (auto const number : graph.order) {
        auto const& module = graph.modules[number];
        if (auto* const compiled = dynamic_cast<CompiledAtRunTime*>(module.object.get())) {
          found.emplace_back(&module, compiled);
        }
      }
      return found;
    }
  }  // namespace

  void load_kernels(Graph const& graph, std::vector<Device> const& devices) {
    auto const modules = compiled_modules(graph);
    if (modules.empty()) return;
    std::vector<std::exception_ptr> errors(modules.size());
    parallel_for_each(modules.size(), [&](std::size_t i) {
      try {
        for (auto const device : devices) {
          in_module(*modules[i].first, [&] { modules[i].second->load_kernels(device); });
        }
      } catch (...) {
        errors[i] = std::current_exception();
      }
    });
    for (auto const& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  }

  std::vector<std::string> check_kernels(Graph const& graph, std::optional<Backend> backend) {
    auto const modules = compiled_modules(graph);
    if (modules.empty()) return {};
    if (!std::ranges::all_of(modules, [](auto const& module) { return module.second->has_code(); }))
      return {"Its expressions depend on the columns of the input, so name one to have them checked."};
    std::vector<std::string> sentences;
    bool has_one = false;
    for (auto const tried : backend ? std::vector{*backend} : std::vector{Device::host().backend(), gpu_backend()}) {
      std::string obstacle;
      for (auto const& [module, compiled] : modules) {
        in_module(*module, [&, name = module->name, code = compiled] {
          try {
            code->check_kernels(tried);
          } catch (Unavailable const& error) {
            if (obstacle.empty()) obstacle = fmt::format("module '{}': {}", name, error.what());
          }
        });
      }
      has_one |= obstacle.empty();
      sentences.push_back(obstacle.empty() ? fmt::format("Its code compiles for {}.", name_of(tried))
                                           : fmt::format("It cannot run on {}: {}.", name_of(tried), obstacle));
    }
    if (!has_one) throw ConfigError("{}", fmt::join(sentences, "\n"));
    return sentences;
  }

  JitCounts jit_counts(Graph const& graph) {
    JitCounts total;
    for (auto const& [module, compiled] : compiled_modules(graph)) {
      total.compiled += compiled->jit_counts().compiled;
      total.cached += compiled->jit_counts().cached;
    }
    return total;
  }
}  // namespace sluice::detail
