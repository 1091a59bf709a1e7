#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/detail/Intrinsics.h"

/// Marks a kernel, and every function that a kernel calls.
#define SLUICE_KERNEL SLUICE_DETAIL_HOST_DEVICE inline

namespace sluice {
  /// Counts and numbers the elements of one event.
  using Index = std::int32_t;

  inline constexpr Index max_index = INT32_MAX;

  /// A point of a two-dimensional launch, or its size. `x` runs fastest, so let it index neighbours in memory.
  struct Index2 {
    Index x;
    Index y;
  };

  struct Index3 {
    Index x;
    Index y;
    Index z;
  };
}  // namespace sluice
