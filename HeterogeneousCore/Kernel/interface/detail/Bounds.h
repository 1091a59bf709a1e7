#pragma once

#include "HeterogeneousCore/Kernel/interface/detail/Watch.h"

namespace sluice::detail {
  /// Where a GPU leaves an index that was outside its view.
  struct alignas(8) BoundsFault {
    Index index = 0;
    Index capacity = -1;

    bool happened() const { return capacity >= 0; }
  };

  [[noreturn]] SLUICE_API void throw_out_of_bounds(Index index, Index capacity);

#ifdef __CUDACC__
  /// Set by each block of a checked launch, so that a view need not carry it.
  __device__ inline BoundsFault*& block_bounds_fault() {
    __shared__ BoundsFault* fault;
    return fault;
  }
#endif

  SLUICE_KERNEL void check_bounds(Index index, Index capacity) {
    if (index >= 0 && index < capacity) return;
#ifdef __CUDA_ARCH__
    // One store, so that two threads cannot mix theirs.
    *reinterpret_cast<int2*>(block_bounds_fault()) = make_int2(index, capacity);
    __threadfence_system();
    // If only this thread ended, its team could wait for it for ever.
    __trap();
#elif defined(SLUICE_WATCHED)
    watch::out_of_bounds(index, capacity);
#else
    throw_out_of_bounds(index, capacity);
#endif
  }
}  // namespace sluice::detail
