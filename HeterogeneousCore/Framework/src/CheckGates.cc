#include <algorithm>
#include <optional>

#include "HeterogeneousCore/Framework/interface/Derivation.h"
#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  namespace {
    /// Finds the modules that can lack an event: the filters, and all that are skipped when a filter rejects.
    class FilterSearch {
     public:
      explicit FilterSearch(Pipeline const& pipeline) : pipeline_(pipeline), known_(pipeline.modules.size()) {}

      bool can_lack_event(std::size_t module) {
        if (auto const known = known_[module]) return *known;
        known_[module] = false;  // Modules that nothing needs may form a cycle.
        bool const found = search(pipeline_.modules[module]);
        known_[module] = found;
        return found;
      }

     private:
      bool search(PipelineModule const& module) {
        if (kind_of(*module.object) != "producer") return false;
        if (module.object->may_reject()) return true;
        auto required = module.gates;
        for (auto const* const input : module.object->inputs) {
          if (input->optional) continue;
          for (int const product : products_of(*input)) required.push_back(pipeline_.products[product].module);
        }
        return std::ranges::any_of(required, [&](std::size_t other) { return can_lack_event(other); });
      }

      Pipeline const& pipeline_;
      std::vector<std::optional<bool>> known_;
    };

    bool drops_rows(Module const& module) {
      return std::ranges::any_of(module.outputs,
                                 [](auto const* port) { return port->derivation && !port->derivation->keeps_rows; });
    }
  }  // namespace

  void check_gates(Pipeline const& pipeline) {
    FilterSearch filters(pipeline);
    for (auto const& module : pipeline.modules) {
      if (module.object->takes_any_gate) continue;
      for (auto const number : module.gates) {
        auto const& gate = pipeline.modules[number];
        // Even behind a filter, since whoever names it expects its own condition to decide.
        if (drops_rows(*gate.object)) {
          module.only_if->reject(
              fmt::format("'{0}' ({1}) drops rows and cannot reject an event; to get only its rows, read '{0}' as an "
                          "input, and to drop whole events, {2}",
                          gate.name, gate.type, name_a_filter));
        }
        if (!filters.can_lack_event(number)) {
          module.only_if->reject(fmt::format("'{}' ({}) cannot reject an event, so this would filter nothing; {}",
                                             gate.name, gate.type, name_a_filter));
        }
      }
    }
  }
}  // namespace sluice::detail
