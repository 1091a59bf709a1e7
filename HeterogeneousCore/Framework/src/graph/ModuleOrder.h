#pragma once

#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// The modules that are needed, each after those that it reads, with the source first. Throws `ConfigError` on a
  /// cycle.
  std::vector<std::size_t> module_order(Graph const& graph);
}  // namespace sluice::detail
