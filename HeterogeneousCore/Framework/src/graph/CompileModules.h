#pragma once

#include "HeterogeneousCore/Framework/interface/CompiledAtRunTime.h"
#include "HeterogeneousCore/Framework/src/graph/Graph.h"

// For the modules that run and are `CompiledAtRunTime`.

namespace sluice::detail {
  void load_kernels(Graph const& graph, std::vector<Device> const& devices);

  /// Without a back end it tries the host and cuda, and one of them is enough. Returns a sentence for each.
  std::vector<std::string> check_kernels(Graph const& graph, std::optional<Backend> backend);

  JitCounts jit_counts(Graph const& graph);
}  // namespace sluice::detail
