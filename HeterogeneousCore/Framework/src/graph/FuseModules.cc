#include <algorithm>

#include "HeterogeneousCore/Framework/interface/detail/Fusion.h"
#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  void fuse_modules(Graph& graph, CollectionSource* source) {
    FusionGraph fusion{{}, source, [&](std::size_t member) { graph.modules[member].is_fused = true; }, nullptr};
    Fusable const* first = nullptr;
    for (auto const& module : graph.modules) {
      fusion.members.push_back({module.name, module.origin, module.object.get(), module.only_if.get()});
      if (!first) first = dynamic_cast<Fusable const*>(module.object.get());
    }
    fusion.add = [&](FusionGraph::Member const& member, std::shared_ptr<Module> object,
                     std::vector<std::string> gates) {
      auto& module = graph.modules.emplace_back(member.name, "Analysis", member.origin, false, std::move(object));
      module.only_if = std::make_unique<ParameterState>(module.object.get(), "only_if", std::move(gates), false, "");
      module.only_if->origin = member.origin;
    };
    if (first) first->fuse(fusion);
  }
}  // namespace sluice::detail
