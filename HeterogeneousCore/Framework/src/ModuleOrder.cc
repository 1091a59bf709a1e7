#include "HeterogeneousCore/Framework/src/ModuleOrder.h"

#include <algorithm>
#include <numeric>

namespace sluice::detail {
  namespace {
    std::vector<std::size_t> makers_for(Pipeline const& pipeline, std::size_t module) {
      auto makers = pipeline.modules[module].gates;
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

    /// Producers and conditions are needed only by others; the remaining kinds are there for their own sake.
    std::vector<bool> find_needed(Pipeline const& pipeline) {
      std::vector<bool> needed(pipeline.modules.size());
      std::vector<std::size_t> open;
      for (std::size_t module = 0; module < needed.size(); ++module) {
        auto const kind = kind_of(*pipeline.modules[module].object);
        if (kind != "producer" && kind != "condition") open.push_back(module);
      }
      while (!open.empty()) {
        auto const module = open.back();
        open.pop_back();
        if (needed[module]) continue;
        needed[module] = true;
        std::ranges::copy(makers_for(pipeline, module), std::back_inserter(open));
        for (auto const* const reader : pipeline.modules[module].object->accumulator_readers)
          open.push_back(reader->maker);
      }
      return needed;
    }

    /// Those that may have to wait for the device go as late as they can, so that they share one wait. Writers go last,
    /// when most failures are known.
    int lateness(PipelineModule const& module) {
      auto const kind = kind_of(*module.object);
      if (kind == "condition") return 0;
      if (kind == "writer") return 3;
      return module.gates.empty() && std::ranges::count(module.object->inputs, Side::host, &InputPort::side) == 0 ? 1
                                                                                                                  : 2;
    }
  }  // namespace

  std::vector<std::size_t> module_order(Pipeline const& pipeline) {
    std::vector<std::size_t> order{0};
    std::vector<std::size_t> left(pipeline.modules.size() - 1);
    std::iota(left.begin(), left.end(), 1);
    std::ranges::stable_sort(left, {}, [&](std::size_t module) { return lateness(pipeline.modules[module]); });
    auto const ready = [&](std::size_t module) {
      auto const makers = makers_for(pipeline, module);
      return std::ranges::find_first_of(makers, left) == makers.end();
    };
    while (!left.empty()) {
      auto const next = std::ranges::find_if(left, ready);
      if (next == left.end()) refuse_cycle(pipeline, left);
      order.push_back(*next);
      left.erase(next);
    }
    std::erase_if(order, [needed = find_needed(pipeline)](std::size_t module) { return !needed[module]; });
    return order;
  }
}  // namespace sluice::detail
