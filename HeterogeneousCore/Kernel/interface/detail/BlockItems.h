#pragma once

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/detail/Segments.h"

// Which elements of a launch a thread of a device takes.
//
// On a GPU, all threads stride through the launch together. A SYCL device may be a CPU, where a block is one vector and
// whatever its threads work out alike costs as much as the elements do. There each block takes one stretch, and goes
// through it event by event, so that the addresses are worked out once for many vectors.

namespace sluice::detail {
  inline constexpr unsigned block_threads = 256;

#ifdef SLUICE_DEVICE_PASS
  struct Stretch {
    SLUICE_DETAIL_DEVICE_INLINE Stretch(unsigned size, unsigned block, unsigned blocks) {
      unsigned const length = divide_up(divide_up(size, block_threads), blocks) * block_threads;
      first = static_cast<Index>(min<std::uint64_t>(std::uint64_t{block} * length, size));
      end = first + static_cast<Index>(min(length, size - first));
    }

    Index first;
    Index end;
  };

  /// Calls `run(i)` for the thread's share of the elements from `first` up to `end`, which are its block's.
  template <class Threads, class Run>
  SLUICE_DETAIL_DEVICE_INLINE void for_each_in_stretch(Index first, Index end, Run run) {
    auto const lane = static_cast<Index>(Threads::thread_index());
    auto const width = static_cast<Index>(Threads::block_size());
    for (; end - first >= width; first += width) run(first + lane);
    if (first < end && lane < end - first) run(first + lane);
  }

  /// Calls `run(i)` for the thread's share of `size` elements, which `blocks` blocks have together.
  template <class Threads = Gpu, class Run>
  SLUICE_DETAIL_DEVICE_INLINE void for_own_elements(unsigned size, unsigned block, unsigned blocks, Run run) {
    if constexpr (Threads::runs_blocks_in_vectors) {
      Stretch const own(size, block, blocks);
      for_each_in_stretch<Threads>(own.first, own.end, run);
    } else {
      for (unsigned i = block * block_threads + Threads::thread_index(); i < size; i += blocks * block_threads) {
        run(static_cast<Index>(i));
      }
    }
  }

  /// Calls `run(event, index)` for the thread's share of a batch's elements.
  template <class Threads = Gpu, class Run>
  SLUICE_DETAIL_DEVICE_INLINE void for_own_elements(Segments const& segments, Run run) {
    auto const items = static_cast<unsigned>(segments.items);
    if constexpr (Threads::runs_blocks_in_vectors) {
      Stretch const own(items, Threads::block_index(), Threads::block_count());
      if (own.first == own.end) return;
      Index const first_event = segments.event_of(own.first);
      Index const last_event = segments.event_of(own.end - 1);
      // Events so short that most lanes would idle are better found by each thread.
      if (last_event - first_event <= (own.end - own.first) / static_cast<Index>(Threads::block_size()) * 4) {
        for (Index event = first_event; event <= last_event; ++event) {
          Index const start = segments.first_item(event);
          for_each_in_stretch<Threads>(max(own.first - start, 0), min(own.end - start, segments.size_at(event)),
                                       [&](Index index) { run(event, index); });
        }
        return;
      }
    }
    for_own_elements<Threads>(items, Threads::block_index(), Threads::block_count(), [&](Index item) {
      Index const event = segments.event_of(item);
      Index const index = item - segments.first_item(event);
      if (index < segments.size_at(event)) run(event, index);
    });
  }
#endif
}  // namespace sluice::detail
