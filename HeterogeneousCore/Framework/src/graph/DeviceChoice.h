#pragma once

#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// Whether that many threads would end the job sooner than a GPU, which has to start first. The answer follows from
  /// the size of the input and from what the modules say of their cost, and never from timing.
  bool is_faster_on_cpu(Graph const& graph, int threads, std::optional<std::uint64_t> events);
}  // namespace sluice::detail
