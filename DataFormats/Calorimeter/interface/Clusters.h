#pragma once

#include <cstdint>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// One row for each cluster: the sum of its hits' weights, their weighted mean position, and their indices.
  SLUICE_TABLE(Clusters, (float, energy), (float, x), (float, y), (std::int32_t, layer), (Links, hits),
               (Scalar<float>, total_energy));
}  // namespace sluice
