#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Kernel/interface/detail/Shuffle.h"

namespace sluice {
  namespace detail {
    inline constexpr unsigned block_threads = 256;
    inline constexpr unsigned warp_threads = 32;

    struct NoShared {};

#ifdef __CUDACC__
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

      unsigned count;
    };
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
    constexpr Team(Index index, Shared& shared, std::uint64_t* shuffle, unsigned threads = detail::block_threads)
        : index_(index), threads_(threads), shared_(&shared), shuffle_(shuffle) {}

    /// Which of the launch's teams this is.
    SLUICE_KERNEL Index index() const { return index_; }

    /// Uninitialised when the kernel starts.
    SLUICE_KERNEL Shared& shared() const { return *shared_; }

    /// A phase that calls `f(i)` for each `i` below `count`, in any order.
    template <class F>
    SLUICE_KERNEL void for_each(Index count, F f) const {
      if (count <= 0) return;
#ifdef __CUDA_ARCH__
      threads().synchronize();
      for (unsigned i = threads().rank(); i < static_cast<unsigned>(count); i += threads_) {
        f(static_cast<Index>(i));
      }
      threads().synchronize();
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
      threads().prefix(total, total);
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
      threads().synchronize();
      for (unsigned tile = 0; tile < end; tile += run * threads_) {
        unsigned const first = tile + run * threads().rank();
        T values[run];
        T run_sum = 0;
        for (unsigned k = 0; k < run; ++k) {
          values[k] = first + k < end ? value(static_cast<Index>(first + k)) : T{0};
          run_sum += values[k];
        }
        T tile_sum;
        T before = total + threads().prefix(run_sum, tile_sum);
        for (unsigned k = 0; k < run; ++k) {
          if (first + k < end) store(static_cast<Index>(first + k), before);
          before += values[k];
        }
        total += tile_sum;
      }
      threads().synchronize();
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
#ifdef __CUDACC__
    __device__ detail::TeamThreads threads() const { return {threads_}; }
#endif

    Index index_;
    unsigned threads_;
    Shared* shared_;
    std::uint64_t* shuffle_;
  };
}  // namespace sluice
