#pragma once

#include <string>

#include "HeterogeneousCore/Framework/interface/JobIdentity.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// JSON with all that decides a job's results, and nothing about where, when or how it runs. So a path is only its
  /// last name, and those of the writers are left out. A shard stores its `identity` too.
  std::string provenance_of(Graph const& graph, Execution const& execution, JobIdentity const& identity = {});
}  // namespace sluice::detail
