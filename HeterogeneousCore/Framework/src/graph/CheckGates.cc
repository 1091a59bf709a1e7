#include <algorithm>

#include "HeterogeneousCore/Framework/interface/Derivation.h"
#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  namespace {
    /// By module: whether it is a filter, or is skipped when a filter rejects. One that never runs counts as such.
    std::vector<bool> find_who_can_lack_events(Graph const& graph) {
      std::vector<bool> can_lack(graph.modules.size(), true);
      for (auto const number : graph.order) {
        auto const& module = graph.modules[number];
        auto required = module.gates;
        for (auto const* const input : module.object->inputs) {
          if (input->optional) continue;
          for (int const product : products_of(*input)) required.push_back(graph.products[product].module);
        }
        can_lack[number] = kind_of(*module.object) == "producer" &&
                           (module.object->may_reject() ||
                            std::ranges::any_of(required, [&](std::size_t other) -> bool { return can_lack[other]; }));
      }
      return can_lack;
    }

    bool drops_rows(Module const& module) {
      return std::ranges::any_of(module.outputs,
                                 [](auto const* port) { return port->derivation && !port->derivation->keeps_rows; });
    }
  }  // namespace

  void check_gates(Graph const& graph) {
    if (std::ranges::all_of(graph.modules, [](auto const& module) { return module.gates.empty(); })) return;
    auto const can_lack_event = find_who_can_lack_events(graph);
    for (auto const& module : graph.modules) {
      if (module.object->takes_any_gate) continue;
      for (auto const number : module.gates) {
        auto const& gate = graph.modules[number];
        // Even behind a filter, since whoever names it expects its own condition to decide.
        if (drops_rows(*gate.object)) {
          module.only_if->reject(
              fmt::format("'{0}' ({1}) drops rows and cannot reject an event; to get only its rows, read '{0}' as an "
                          "input, and to drop whole events, {2}",
                          gate.name, gate.type, name_a_filter));
        }
        if (!can_lack_event[number]) {
          module.only_if->reject(fmt::format("'{}' ({}) cannot reject an event, so this would filter nothing; {}",
                                             gate.name, gate.type, name_a_filter));
        }
      }
    }
  }
}  // namespace sluice::detail
