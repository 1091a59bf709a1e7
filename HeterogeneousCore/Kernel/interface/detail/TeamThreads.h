#pragma once

#include <cstddef>

#include "HeterogeneousCore/Kernel/interface/detail/BlockItems.h"
#include "HeterogeneousCore/Kernel/interface/detail/ReduceTree.h"

namespace sluice::detail {
  /// The fewest threads that a team can have, if a block is to hold the shared memory of all its teams.
  ///
  /// A device without warps has only whole blocks: a CPU's SYCL compiler splits a kernel at each barrier, and needs all
  /// threads to take the same way there, even past a barrier that none of them calls.
  constexpr unsigned fewest_team_threads(std::size_t shared_bytes, unsigned warp_threads) {
    if (warp_threads == 1) return block_threads;
    return shared_bytes <= 128 ? 1 : shared_bytes <= 2048 ? warp_threads : block_threads;
  }

  /// The threads of one team on a GPU: a block, a warp, or a thread alone. `Threads` has the functions of `Gpu`; a test
  /// gives it threads of the host, in warps of any width.
  template <class Threads>
  struct TeamThreads {
    static constexpr unsigned warp_threads = Threads::warp_threads;

    SLUICE_DETAIL_DEVICE unsigned rank() const {
      return count == block_threads ? Threads::thread_index() : Threads::thread_index() & (count - 1);
    }

    SLUICE_DETAIL_DEVICE void synchronize() const {
      if (count == block_threads) Threads::sync_block();
      if (count == warp_threads) Threads::sync_warp();
    }

    /// The sum of `value` over the earlier threads of the team; `total` gets the sum over all of them.
    template <class T>
    SLUICE_DETAIL_DEVICE T prefix(T value, T& total) const {
      total = value;
      if (count == 1) return 0;
      if constexpr (warp_threads == 1) {
        return Threads::scan_block(value, total);
      } else {
        unsigned const lane = Threads::thread_index() % warp_threads;
        unsigned const warp = Threads::thread_index() / warp_threads;
        T inclusive = value;
        for (unsigned distance = 1; distance < warp_threads; distance *= 2) {
          T const earlier = Threads::shuffle_up(inclusive, distance);
          if (lane >= distance) inclusive += earlier;
        }
        T before = inclusive - value;
        if (count == warp_threads) {
          total = Threads::shuffle(inclusive, warp_threads - 1);
          return before;
        }
        constexpr unsigned warps = block_threads / warp_threads;
        T* const warp_sums = cells_of_block<T, warps>();
        if (lane == warp_threads - 1) warp_sums[warp] = inclusive;
        Threads::sync_block();
        total = 0;
        for (unsigned w = 0; w < warps; ++w) {
          if (w < warp) before += warp_sums[w];
          total += warp_sums[w];
        }
        Threads::sync_block();
        return before;
      }
    }

    /// Gives all threads the result of the tree in ReduceTree.h. `size` is positive, and `result` is any value.
    template <class T, class Value, class Combine>
    SLUICE_DETAIL_DEVICE T reduce(Index size, Value& value, Combine const& combine, T result) const {
      static_assert(block_threads == reduce_lanes);
      static_assert(sizeof(T) <= 184, "a reduction's values have at most 184 bytes");
      auto const fold = [&](Index lane) {
        T folded = value(lane);
        Index const rows = (size - 1 - lane) / reduce_lanes;
#ifdef SLUICE_DEVICE_PASS
#pragma unroll 5
#endif
        for (Index row = 1; row <= rows; ++row) folded = combine(folded, T(value(lane + row * reduce_lanes)));
        return folded;
      };
      auto const width = static_cast<Index>(count == 1 ? 1 : warp_threads);
      auto const own = static_cast<Index>(Threads::thread_index());
      Index const lane = own & (width - 1);
      Index live = min(size, reduce_lanes);
      synchronize();
      if (count == block_threads) {
        T* const lanes = cells_of_block<T, reduce_lanes>();
        if (own < live) lanes[own] = fold(own);
        for (Threads::sync_block(); live > width; Threads::sync_block()) {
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

   private:
    /// As bytes, since shared memory can have no constructor.
    template <class T, unsigned Count>
    struct Cells {
      alignas(T) unsigned char bytes[Count * sizeof(T)];
    };

    /// One array serves all of a kernel's uses of that type and length.
    template <class T, unsigned Count>
    SLUICE_DETAIL_DEVICE static T* cells_of_block() {
      return reinterpret_cast<T*>(Threads::template block_shared<Cells<T, Count>>().bytes);
    }

    /// The value that another thread of the warp holds.
    template <class T>
    SLUICE_DETAIL_DEVICE static T value_of_lane(T value, unsigned lane) {
      unsigned words[divide_up(sizeof(T), sizeof(unsigned))] = {};
      memcpy(words, static_cast<void const*>(&value), sizeof(T));
      for (auto& word : words) word = Threads::shuffle(word, lane);
      memcpy(static_cast<void*>(&value), words, sizeof(T));
      return value;
    }
  };
}  // namespace sluice::detail
