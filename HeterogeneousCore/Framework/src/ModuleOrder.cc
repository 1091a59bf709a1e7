#include "HeterogeneousCore/Framework/src/ModuleOrder.h"

#include <algorithm>
#include <numeric>

namespace sluice::detail {
  namespace {
    std::vector<std::size_t> makers_for(Pipeline const& pipeline, std::size_t module) {
      std::vector<std::size_t> makers;
      for (auto const* const input : pipeline.modules[module].object->inputs) {
        for (int const product : products_of(*input)) makers.push_back(pipeline.products[product].module);
      }
      return makers;
    }

    /// Each module that is left reads another that is left, so following those must come round.
    [[noreturn]] void refuse_cycle(Pipeline const& pipeline, std::vector<std::size_t> const& left) {
      std::vector<std::size_t> path;
      auto module = left.front();
      while (std::ranges::count(path, module) == 0) {
        path.push_back(module);
        auto const makers = makers_for(pipeline, module);
        module = *std::ranges::find_first_of(makers, left);
      }
      std::string cycle;
      for (auto step = std::ranges::find(path, module); step != path.end(); ++step) {
        cycle += fmt::format("'{}' reads ", pipeline.modules[*step].name);
      }
      throw ConfigError("{}: the modules form a cycle: {}'{}'", pipeline.modules[module].origin, cycle,
                        pipeline.modules[module].name);
    }
  }  // namespace

  std::vector<std::size_t> module_order(Pipeline const& pipeline) {
    std::vector<std::size_t> order{0};
    std::vector<std::size_t> left(pipeline.modules.size() - 1);
    std::iota(left.begin(), left.end(), 1);
    auto const ready = [&](std::size_t module) {
      auto const makers = makers_for(pipeline, module);
      return std::ranges::find_first_of(makers, left) == makers.end();
    };
    auto const ready_on_device = [&](std::size_t module) {
      auto const& inputs = pipeline.modules[module].object->inputs;
      return std::ranges::count(inputs, Side::host, &InputPort::side) == 0 && ready(module);
    };
    while (!left.empty()) {
      // Host readers go as late as they can, so that they share one wait.
      auto next = std::ranges::find_if(left, ready_on_device);
      if (next == left.end()) next = std::ranges::find_if(left, ready);
      if (next == left.end()) refuse_cycle(pipeline, left);
      order.push_back(*next);
      left.erase(next);
    }
    return order;
  }
}  // namespace sluice::detail
