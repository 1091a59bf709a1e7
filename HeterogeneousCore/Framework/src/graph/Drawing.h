#pragma once

#include <string>

#include "HeterogeneousCore/Framework/src/graph/Schedule.h"

namespace sluice::detail {
  /// Graphviz text: a node for each module and for each copy, and an edge for each thing that a module reads.
  std::string draw(Schedule const& schedule);
}  // namespace sluice::detail
