#pragma once

#include <cstdint>
#include <limits>

#include "plugins/Clue/src/Distances.h"
#include "plugins/Clue/src/Height.h"

// Measures are compared by their bits, which order as they do, and among which those of a NaN come after all.

namespace sluice::clue {
  template <class Real>
  struct alignas(2 * sizeof(Real)) Nearest {
    Index index;           ///< -1 if there is none.
    BitsOf<Real> measure;  ///< Its bits, which mean nothing then.
  };

  /// For each slot of a strip, the closest higher hit within a reach; on a tie, that of the lowest index.
  template <class Real, class Strip>
  class ClosestHigher {
   public:
    SLUICE_KERNEL ClosestHigher(Strip strip, Height const* heights, Real reach) {
      Strip::for_each_slot([&](Index slot) {
        Height const own = heights[strip[slot]];
        own_densities_[slot] = own.density;
        own_indices_[slot] = own.index;
        measures_[slot] = bit_cast<Bits>(reach);
        indices_[slot] = nobody;
      });
    }

    template <class Own, class Point>
    SLUICE_KERNEL void consider(Own const& own, Index place, Point const& other, Height height) {
      own.measure_to(place, other, [&](Index slot, Real measure) {
        // Moving the bar by 1 lets the index break a tie.
        bool const higher = height.density > own_densities_[slot] - (height.index > own_indices_[slot]);
        bool const counts = higher & (other.layer == own.layer[slot]);
        Bits const bits = (bit_cast<Bits>(measure) | -Bits{!counts}) & std::numeric_limits<Bits>::max();
        // Two minima, so that each hit waits for little of the one before.
        indices_[slot] =
            min<std::uint32_t>(indices_[slot] | -(bits < measures_[slot]), height.index | -(bits > measures_[slot]));
        measures_[slot] = min(measures_[slot], bits);
      });
    }

    SLUICE_KERNEL Nearest<Real> at(Index slot) const { return {static_cast<Index>(indices_[slot]), measures_[slot]}; }

   private:
    using Bits = BitsOf<Real>;
    static constexpr std::uint32_t nobody = UINT32_MAX;

    std::int32_t own_densities_[Strip::width];
    Index own_indices_[Strip::width];
    Bits measures_[Strip::width];
    std::uint32_t indices_[Strip::width];
  };

  /// AVX-512 compares 64 bits at a time as cheaply as 32, so here an index is the low half of what it breaks a tie of.
  template <>
  class ClosestHigher<float, WideStrip> {
   public:
    SLUICE_KERNEL ClosestHigher(WideStrip strip, Height const* heights, float reach) {
      WideStrip::for_each_slot([&](Index slot) {
        own_heights_[slot] = static_cast<std::int64_t>(pair_at(heights + strip[slot]));
        keys_[slot] = std::uint64_t{bit_cast<std::uint32_t>(reach)} << 32 | UINT32_MAX;
      });
    }

    template <class Own, class Point>
    SLUICE_KERNEL void consider(Own const& own, Index place, Point const& other, Height const& stored) {
      auto const height = static_cast<std::int64_t>(pair_at(&stored));
      Index const index = stored.index;
      // Loops of their own, or else the compiler would put the arithmetic behind the condition.
      float measures[WideStrip::width];
      own.measure_to(place, other, [&](Index slot, float measure) { measures[slot] = measure; });
      WideStrip::for_each_slot([&](Index slot) {
        float const measure = measures[slot];
        measures[slot] = other.layer == own.layer[slot] ? measure : std::numeric_limits<float>::infinity();
      });
      std::uint32_t halves[WideStrip::width][2];
      WideStrip::for_each_slot([&](Index slot) {
        halves[slot][0] = index;
        halves[slot][1] = bit_cast<std::uint32_t>(measures[slot]);
      });
      WideStrip::for_each_slot([&](Index slot) {
        auto const before = keys_[slot];
        auto const least = min(before, pair_at(halves, slot));
        keys_[slot] = height > own_heights_[slot] ? least : before;
      });
    }

    SLUICE_KERNEL Nearest<float> at(Index slot) const { return bit_cast<Nearest<float>>(keys_[slot]); }

   private:
    std::int64_t own_heights_[WideStrip::width];
    std::uint64_t keys_[WideStrip::width];  ///< The best measure, and its hit's index.
  };
}  // namespace sluice::clue
