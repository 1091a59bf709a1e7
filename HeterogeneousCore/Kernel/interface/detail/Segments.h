#pragma once

#include <cstddef>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Extent.h"

// How a launch that was recorded once for a batch finds each event's share of its arguments.
namespace sluice::detail {
  /// Where each event's cells start.
  struct Addresses {
    /// As the stride: `base` is a table with an address for each event.
    static constexpr std::int64_t listed = -1;

    SLUICE_KERNEL std::byte* at(Index event) const {
      if (stride == listed) return reinterpret_cast<std::byte* const*>(base)[event];
      return base + stride * (offsets ? offsets[event] : event);
    }

    std::byte* base = nullptr;
    Index const* offsets = nullptr;
    std::int64_t stride = 0;  ///< In bytes: of a cell if there are offsets, and else from one event to the next.
  };

  /// Each event's extent.
  struct Sizes {
    SLUICE_KERNEL Index capacity_at(Index event) const {
      return offsets ? offsets[event + 1] - offsets[event] : capacity;
    }

    SLUICE_KERNEL Extent at(Index event) const {
      return {capacity_at(event), reinterpret_cast<Index const*>(counts.at(event))};
    }

    Index const* offsets = nullptr;
    Addresses counts = {};  ///< Of the sizes on the device.
    Index capacity = 0;     ///< Of each event, if there are no offsets.
  };

  /// A GPU has a list of the event that holds every so many items.
  inline constexpr Index items_per_hint = 256;

  /// The head of such a launch's row. Its items are its elements or teams, numbered through all events up to their
  /// capacities.
  struct Segments {
    SLUICE_KERNEL Index first_item(Index event) const {
      return sizes.offsets ? sizes.offsets[event] : event * sizes.capacity;
    }

    SLUICE_KERNEL Index event_of(Index item) const {
      if (!sizes.offsets) return item / sizes.capacity;
      Index low = hints ? hints[item / items_per_hint] : 0;
      Index high = hints ? hints[item / items_per_hint + 1] : events - 1;
      while (low < high) {
        Index const middle = (low + high + 1) / 2;
        if (sizes.offsets[middle] <= item) {
          low = middle;
        } else {
          high = middle - 1;
        }
      }
      return low;
    }

    SLUICE_KERNEL bool runs(Index event) const {
      return !(absent && absent[event] != 0) && !(guards && guards[event] != 0);
    }

    /// How many of an event's items run.
    SLUICE_KERNEL Index size_at(Index event) const { return runs(event) ? resolve(sizes.at(event)) : 0; }

    /// Calls `run(event, begin, end)` for each event's share of those items, counted within the event.
    template <class Run>
    void for_each_share(Index begin, Index end, Run run) const {
      for (Index event = event_of(begin), first = first_item(event); first < end; first = first_item(++event)) {
        Index const size = size_at(event);
        Index const from = begin > first ? begin - first : 0;
        Index const to = size < end - first ? size : end - first;
        if (from < to) run(event, from, to);
      }
    }

    Extent work;  ///< What the back end ranges over: the items, or on a device the blocks that hold the teams.
    Sizes sizes;
    Index const* hints;
    std::uint8_t const* absent;  ///< Null, or by event: not 0 if the module leaves it out.
    Index const* guards;         ///< Null, or by event: not 0 if a check has failed it.
    Index events;
    Index items;
    unsigned team_threads;
    bool is_flat;  ///< All items run, and each column has a cell for each, so a CPU may run them as one loop.
  };
}  // namespace sluice::detail
