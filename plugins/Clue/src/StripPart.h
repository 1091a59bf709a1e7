#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::clue {
  /// Those consecutive hits of a strip that share one search. What it finds for the strip's other slots is dropped.
  struct StripPart {
    /// A bit for each slot that the part has.
    template <class Strip>
    SLUICE_KERNEL std::uint32_t slots_in(Strip strip) const {
      return ((1U << (end - first)) - 1) << (first - strip.first());
    }

    /// Calls `f(slot)` for each of them.
    template <class Strip, class F>
    SLUICE_KERNEL void for_each_slot(Strip strip, F f) const {
      if (Strip::width == 1 || end - first == Strip::width) {
        // A loop of known length, which the compiler unrolls.
        for (Index slot = 0; slot < Strip::width; ++slot) f(slot);
      } else {
        for (Index place = first; place < end; ++place) f(place - strip.first());
      }
    }

    Index first;
    Index end;
    Index lowest_tile;
    Index highest_tile;
  };
}  // namespace sluice::clue
