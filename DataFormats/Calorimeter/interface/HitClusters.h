#pragma once

#include <cstdint>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// What density clustering finds, one row for each hit:
  /// - `rho`: the local density.
  /// - `delta`, `nearest_higher`: the distance to the closest denser hit in reach, and its index; or infinity and -1.
  /// - `cluster`: counted from 0 in the order of the seeds, or -1 for noise.
  SLUICE_TABLE(HitClusters, (float, rho), (float, delta), (std::int32_t, nearest_higher), (bool, is_seed),
               (std::int32_t, cluster));

  /// The one column of `HitClusters` that most readers need, so that only it is copied.
  SLUICE_TABLE(ClusterNumbers, (std::int32_t, cluster));
}  // namespace sluice
