#pragma once

#include <cstdint>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// Weighted points on the layers of a calorimeter.
  SLUICE_TABLE(Hits, (float, x), (float, y), (std::int32_t, layer, 0), (float, weight, 1));
}  // namespace sluice
