#pragma once

#include <cstdint>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "plugins/Clue/src/Distances.h"

namespace sluice::clue {
  /// Without the amplitude.
  SLUICE_KERNEL double share_at(double distance, Weighting const& weighting) {
    if (weighting.shape == Weighting::Shape::exponential) return exp(-distance / weighting.width);
    double const deviation = (distance - weighting.mean) / weighting.width;
    return exp(-0.5 * deviation * deviation);
  }

  /// For each slot of a strip, the sum of its neighbours' weights, in the order that they are added.
  template <class Space, class Strip>
  class WeightSums {
   public:
    using Real = typename Space::Real;
    using Point = typename Space::Point;
    using Own = PointStrip<Space, Strip>;

    /// Adds the whole weight of `other` wherever `is_neighbour(slot, measure)` gives 1.
    template <class IsNeighbour>
    SLUICE_KERNEL void add(Own const& own, Index place, Point const& other, IsNeighbour is_neighbour) {
      if constexpr (std::is_same_v<Strip, WideStrip>) {
        // The compiler joins these two loops into one addition under a mask. Written as one, they would branch.
        double raised[Strip::width];
        Strip::for_each_slot([&](Index slot) { raised[slot] = sums_[slot] + other.weight; });
        own.measure_to(place, other, [&](Index slot, Real measure) {
          double const with = raised[slot];
          double const without = sums_[slot];
          sums_[slot] = is_neighbour(slot, measure) ? with : without;
        });
      } else {
        auto const weight = bit_cast<std::uint32_t>(other.weight);
        own.measure_to(place, other, [&](Index slot, Real measure) {
          sums_[slot] += bit_cast<float>(weight & -is_neighbour(slot, measure));
        });
      }
    }

    /// Adds a share that depends on the distance. That costs much, so it is done only for the bits of `slots`.
    template <class IsNeighbour>
    SLUICE_KERNEL void add_share(Own const& own, Index place, Point const& other, IsNeighbour is_neighbour,
                                 std::uint32_t slots, Metric metric, Weighting const& weighting) {
      Real measures[Strip::width];
      std::uint32_t near = 0;
      own.measure_to(place, other, [&](Index slot, Real measure) {
        measures[slot] = measure;
        near |= is_neighbour(slot, measure) << slot;
      });
      for (slots &= near; slots != 0; slots &= slots - 1) {
        Index const slot = Strip::width == 1 ? 0 : countr_zero(slots);
        sums_[slot] += other.weight * share_at(distance_of(measures[slot], metric), weighting);
      }
    }

    SLUICE_KERNEL double operator[](Index slot) const { return sums_[slot]; }

   private:
    double sums_[Strip::width] = {};
  };
}  // namespace sluice::clue
