#include "HeterogeneousCore/Framework/src/graph/ModuleOrder.h"

#include <algorithm>
#include <set>

namespace sluice::detail {
  namespace {
    std::vector<std::size_t> makers_for(Graph const& graph, std::size_t module) {
      auto makers = graph.modules[module].gates;
      for (auto const* const input : graph.modules[module].object->inputs) {
        for (int const product : products_of(*input)) makers.push_back(graph.products[product].module);
      }
      return makers;
    }

    /// Each module that is left reads another that is left, so following those must come round.
    [[noreturn]] void refuse_cycle(Graph const& graph, std::vector<std::size_t> const& unplaced_makers) {
      auto const is_left = [&](std::size_t module) { return unplaced_makers[module] > 0; };
      std::vector<std::size_t> path;
      std::vector<bool> is_on_path(graph.modules.size());
      std::size_t module =
          std::ranges::find_if(unplaced_makers, [](auto count) { return count > 0; }) - unplaced_makers.begin();
      while (!is_on_path[module]) {
        is_on_path[module] = true;
        path.push_back(module);
        auto const makers = makers_for(graph, module);
        module = *std::ranges::find_if(makers, is_left);
      }
      std::string cycle;
      for (auto step = std::ranges::find(path, module); step != path.end(); ++step) {
        cycle += fmt::format("'{}' reads ", graph.modules[*step].name);
      }
      throw ConfigError("{}: the modules form a cycle: {}'{}'", graph.modules[module].origin, cycle,
                        graph.modules[module].name);
    }

    /// Producers and conditions are needed only by others; the remaining kinds are there for their own sake.
    std::vector<bool> find_needed(Graph const& graph) {
      std::vector<bool> needed(graph.modules.size());
      std::vector<std::size_t> open;
      for (std::size_t module = 0; module < needed.size(); ++module) {
        auto const kind = kind_of(*graph.modules[module].object);
        if (kind != "producer" && kind != "condition" && !graph.modules[module].is_fused) open.push_back(module);
      }
      while (!open.empty()) {
        auto const module = open.back();
        open.pop_back();
        if (needed[module]) continue;
        needed[module] = true;
        std::ranges::copy(makers_for(graph, module), std::back_inserter(open));
        for (auto const* const reader : graph.modules[module].object->accumulator_readers) {
          if (!graph.modules[reader->maker].is_fused) open.push_back(reader->maker);
        }
      }
      return needed;
    }

    /// Those that may have to wait for the device go as late as they can, so that they share one wait. Writers go last,
    /// when most failures are known.
    int lateness(GraphModule const& module) {
      auto const kind = kind_of(*module.object);
      if (kind == "condition") return 0;
      if (kind == "writer") return 3;
      return module.gates.empty() && std::ranges::count(module.object->inputs, Side::host, &InputPort::side) == 0 ? 1
                                                                                                                  : 2;
    }
  }  // namespace

  std::vector<std::size_t> module_order(Graph const& graph) {
    auto const count = graph.modules.size();
    std::vector<std::vector<std::size_t>> readers(count);
    std::vector<std::size_t> unplaced_makers(count);
    // The source is first. Of the others whose makers are placed, the least late goes next, and then the first named.
    std::set<std::pair<int, std::size_t>> ready{{0, 0}};
    auto const note_if_ready = [&](std::size_t module) {
      if (unplaced_makers[module] == 0) ready.emplace(lateness(graph.modules[module]), module);
    };
    for (std::size_t module = 1; module < count; ++module) {
      for (auto const maker : makers_for(graph, module)) {
        readers[maker].push_back(module);
        ++unplaced_makers[module];
      }
      note_if_ready(module);
    }
    std::vector<std::size_t> order;
    while (!ready.empty()) {
      order.push_back(ready.extract(ready.begin()).value().second);
      for (auto const reader : readers[order.back()]) {
        --unplaced_makers[reader];
        note_if_ready(reader);
      }
    }
    if (order.size() < count) refuse_cycle(graph, unplaced_makers);
    std::erase_if(order, [needed = find_needed(graph)](std::size_t module) { return !needed[module]; });
    return order;
  }
}  // namespace sluice::detail
