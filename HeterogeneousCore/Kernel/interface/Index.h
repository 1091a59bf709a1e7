#pragma once

#include <cstdint>

/// Marks a kernel, and every function that a kernel calls.
#ifdef __CUDACC__
#define SLUICE_KERNEL __host__ __device__ inline
#else
#define SLUICE_KERNEL inline
#endif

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
