#pragma once

#include "HeterogeneousCore/Kernel/interface/detail/ReduceTree.h"

namespace sluice::detail {
  inline constexpr unsigned block_threads = 256;
  inline constexpr unsigned warp_threads = 32;

#ifdef __CUDACC__
  /// The value that another thread of the warp holds.
  template <class T>
  __device__ T value_of_lane(T value, unsigned lane) {
    unsigned words[divide_up(sizeof(T), sizeof(unsigned))] = {};
    memcpy(words, static_cast<void const*>(&value), sizeof(T));
    for (auto& word : words) word = __shfl_sync(~0U, word, static_cast<int>(lane));
    memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }

  /// One array serves all of a kernel's reductions of that type.
  template <class T>
  __device__ T* lanes_of_block() {
    static_assert(sizeof(T) <= 184, "a reduction's values have at most 184 bytes");
    __shared__ __align__(alignof(T)) unsigned char lanes[reduce_lanes * sizeof(T)];
    return reinterpret_cast<T*>(lanes);
  }

  /// The threads of one team on a GPU: a block, a warp, or a thread alone.
  struct TeamThreads {
    __device__ unsigned rank() const { return count == block_threads ? threadIdx.x : threadIdx.x & (count - 1); }

    __device__ void synchronize() const {
      if (count == block_threads) __syncthreads();
      if (count == warp_threads) __syncwarp();
    }

    /// The sum of `value` over the earlier threads of the team; `total` gets the sum over all of them.
    template <class T>
    __device__ T prefix(T value, T& total) const {
      constexpr unsigned warps = block_threads / warp_threads;
      __shared__ T warp_sums[warps];
      total = value;
      if (count == 1) return 0;
      unsigned const lane = threadIdx.x % warp_threads;
      unsigned const warp = threadIdx.x / warp_threads;
      T inclusive = value;
      for (unsigned distance = 1; distance < warp_threads; distance *= 2) {
        T const earlier = __shfl_up_sync(~0U, inclusive, distance);
        if (lane >= distance) inclusive += earlier;
      }
      T before = inclusive - value;
      if (count == warp_threads) {
        total = __shfl_sync(~0U, inclusive, warp_threads - 1);
        return before;
      }
      if (lane == warp_threads - 1) warp_sums[warp] = inclusive;
      __syncthreads();
      total = 0;
      for (unsigned w = 0; w < warps; ++w) {
        if (w < warp) before += warp_sums[w];
        total += warp_sums[w];
      }
      __syncthreads();
      return before;
    }

    /// Gives all threads the result of the tree in ReduceTree.h. `size` is positive, and `result` is any value.
    template <class T, class Value, class Combine>
    __device__ T reduce(Index size, Value& value, Combine const& combine, T result) const {
      static_assert(block_threads == reduce_lanes);
      auto const fold = [&](Index lane) {
        T folded = value(lane);
        Index const rows = (size - 1 - lane) / reduce_lanes;
#pragma unroll 5
        for (Index row = 1; row <= rows; ++row) folded = combine(folded, T(value(lane + row * reduce_lanes)));
        return folded;
      };
      auto const width = static_cast<Index>(count == 1 ? 1 : warp_threads);
      auto const lane = static_cast<Index>(threadIdx.x) & (width - 1);
      Index live = min(size, reduce_lanes);
      synchronize();
      if (count == block_threads) {
        T* const lanes = lanes_of_block<T>();
        auto const own = static_cast<Index>(threadIdx.x);
        if (own < live) lanes[own] = fold(own);
        for (__syncthreads(); live > width; __syncthreads()) {
          Index const kept = (live + 1) / 2;
          if (own + kept < live) lanes[own] = combine(lanes[own], lanes[own + kept]);
          live = kept;
        }
        if (lane < live) result = lanes[lane];
      } else {
        int halvings = 0;
        while (lanes_after(live, halvings) > width) ++halvings;
        if (lane < lanes_after(live, halvings)) result = lane_after<8>(lane, live, halvings, result, fold, combine);
        if (count == 1) return result;
        live = lanes_after(live, halvings);
      }
      while (live > 1) {
        Index const kept = (live + 1) / 2;
        T const other = value_of_lane(result, lane + kept);
        if (lane + kept < live) result = combine(result, other);
        live = kept;
      }
      synchronize();
      return value_of_lane(result, 0);
    }

    unsigned count;
  };
#endif
}  // namespace sluice::detail
