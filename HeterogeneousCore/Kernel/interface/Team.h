#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Kernel/interface/detail/Shuffle.h"

namespace sluice {
  namespace detail {
    inline constexpr unsigned block_threads = 256;

    struct NoShared {};

#ifdef __CUDACC__
    /// The sum of `value` over the earlier threads of the block; `total` gets the sum over all of them.
    template <class T>
    __device__ T block_prefix(T value, T& total) {
      constexpr unsigned warp_threads = 32;
      constexpr unsigned warps = block_threads / warp_threads;
      __shared__ T warp_sums[warps];
      unsigned const lane = threadIdx.x % warp_threads;
      unsigned const warp = threadIdx.x / warp_threads;
      T inclusive = value;
      for (unsigned distance = 1; distance < warp_threads; distance *= 2) {
        T const earlier = __shfl_up_sync(~0U, inclusive, distance);
        if (lane >= distance) inclusive += earlier;
      }
      if (lane == warp_threads - 1) warp_sums[warp] = inclusive;
      __syncthreads();
      T prefix = inclusive - value;
      total = 0;
      for (unsigned w = 0; w < warps; ++w) {
        if (w < warp) prefix += warp_sums[w];
        total += warp_sums[w];
      }
      __syncthreads();
      return prefix;
    }
#endif
  }  // namespace detail

  /// Workers that share one `Shared` object and run a series of phases, with a barrier around each.
  ///
  /// Code between phases may read memory and compute, but only a phase may write. A phase passes its results on
  /// through memory, never through a captured local variable: on a GPU every worker has its own copy of those.
  template <class Shared = detail::NoShared>
  class Team {
   public:
    /// `shuffle` is null, or the random state from which the emulated back end orders each phase.
    constexpr Team(Index index, Shared& shared, std::uint64_t* shuffle)
        : index_(index), shared_(&shared), shuffle_(shuffle) {}

    /// Which of the launch's teams this is.
    SLUICE_KERNEL Index index() const { return index_; }

    /// Uninitialised when the kernel starts.
    SLUICE_KERNEL Shared& shared() const { return *shared_; }

    /// A phase that calls `f(i)` for each `i` below `count`, in any order.
    template <class F>
    SLUICE_KERNEL void for_each(Index count, F f) const {
      if (count <= 0) return;
#ifdef __CUDA_ARCH__
      __syncthreads();
      for (unsigned i = threadIdx.x; i < static_cast<unsigned>(count); i += detail::block_threads) {
        f(static_cast<Index>(i));
      }
      __syncthreads();
#else
      if (shuffle_) [[unlikely]] {
        detail::for_each_shuffled(count, *shuffle_, [&](std::uint64_t i) { f(static_cast<Index>(i)); });
      } else {
        for (Index i = 0; i < count; ++i) f(i);
      }
#endif
    }

    /// A phase that calls `f()` once.
    template <class F>
    SLUICE_KERNEL void once(F f) const {
      for_each(1, [&](Index) { f(); });
    }

    /// A phase that returns the sum of the integers `value(i)` for `i` below `count`.
    template <class Value, std::integral T = std::invoke_result_t<Value, Index>>
    SLUICE_KERNEL T sum(Index count, Value value) const {
      T total = 0;
      for_each(count, [&](Index i) { total += value(i); });
#ifdef __CUDA_ARCH__
      detail::block_prefix(total, total);
#endif
      return total;
    }

    /// A phase that calls `store(i, before)` with the sum of the integers `value(j)` for `j` below `i`, and returns
    /// the sum of all. `value(i)` is read before `store(i, ...)` runs, so the scan may be in place.
    template <class Value, class Store, std::integral T = std::invoke_result_t<Value, Index>>
    SLUICE_KERNEL T exclusive_scan(Index count, Value value, Store store) const {
      T total = 0;
      if (count <= 0) return total;
#ifdef __CUDA_ARCH__
      constexpr unsigned run = 4;
      auto const end = static_cast<unsigned>(count);
      __syncthreads();
      for (unsigned tile = 0; tile < end; tile += run * detail::block_threads) {
        unsigned const first = tile + run * threadIdx.x;
        T values[run];
        T run_sum = 0;
        for (unsigned k = 0; k < run; ++k) {
          values[k] = first + k < end ? value(static_cast<Index>(first + k)) : T{0};
          run_sum += values[k];
        }
        T tile_sum;
        T before = total + detail::block_prefix(run_sum, tile_sum);
        for (unsigned k = 0; k < run; ++k) {
          if (first + k < end) store(static_cast<Index>(first + k), before);
          before += values[k];
        }
        total += tile_sum;
      }
      __syncthreads();
#else
      for (Index i = 0; i < count; ++i) {
        T const next = value(i);
        store(i, total);
        total += next;
      }
#endif
      return total;
    }

   private:
    Index index_;
    Shared* shared_;
    std::uint64_t* shuffle_;
  };
}  // namespace sluice
