#pragma once

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// Moves the ports of the source and of each writer to the side that it chooses.
  Graph& place_io(Graph& graph, Device device);
}  // namespace sluice::detail
