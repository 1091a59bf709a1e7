#pragma once

#include "plugins/Clue/src/ClosestHigher.h"
#include "plugins/Clue/src/WeightSums.h"

// The two searches of CLUE. Both run over places in the sorted hits, and avoid branches, which would be a coin toss.

namespace sluice::clue {
  template <class Space, class Strip = sluice::Strip, class Real = typename Space::Real>
  SLUICE_KERNEL void find_density(Strip strip, typename Space::GridArgument grid, View<Index const> starts,
                                  typename Space::Point const* points, View<Real const> coordinates,
                                  View<Dimension<Real> const> dimensions, Metric metric, Index const* indices,
                                  Real reach, Weighting weighting, float* rho, Height* heights) {
    Tiles<Space> const tiles(grid, starts);
    SortedHits<Space> const hits{starts.data(), points};
    Coordinates<Real> const sorted(coordinates, dimensions);
    PointStrip<Space, Strip> const own(strip, points, sorted, metric);
    // Telling a hit from itself takes vectors several steps, so they skip that in the rows where it cannot be.
    constexpr bool spares_tests = Space::is_plain && Strip::width > 1;
    tiles.share_searches(strip, hits, false, [&](StripPart part) {
      WeightSums<Space, Strip> sums;
      tiles.template for_each_near<1, spares_tests>(part, hits, [&](Index place, auto const& other, auto may_be_own) {
        Index const own_slot = place - strip.first();
        auto const is_neighbour = [&](Index slot, Real measure) -> std::uint32_t {
          return (measure <= reach) & (other.layer == own.layer[slot]) & (!may_be_own || slot != own_slot);
        };
        if constexpr (!Space::is_plain) {
          if (weighting.shape != Weighting::Shape::flat)
            return sums.add_share(own, place, other, is_neighbour, part.slots_in(strip), metric, weighting);
        }
        sums.add(own, place, other, is_neighbour);
      });
      float densities[Strip::width];
      Height reached[Strip::width];
      Strip::for_each_slot([&](Index slot) {
        densities[slot] = static_cast<float>(own.weight[slot] + weighting.amplitude * sums[slot]);
        reached[slot] = height_of(densities[slot], indices[strip[slot]]);
      });
      part.for_each_slot(strip, [&](Index slot) { heights[strip.first() + slot] = reached[slot]; });
      part.for_each_slot(strip, [&](Index slot) { rho[indices[strip.first() + slot]] = densities[slot]; });
    });
  }

  SLUICE_KERNEL void gather_heights(Index place, Index const* indices, float const* rho, Height* heights) {
    heights[place] = height_of(rho[indices[place]], indices[place]);
  }

  /// Looks up to two units far. A search that is not the first is only for the hits that have found nobody.
  template <class Space, class Strip = sluice::Strip, class Real = typename Space::Real>
  SLUICE_KERNEL void find_nearest_higher(Strip strip, typename Space::GridArgument grid, View<Index const> starts,
                                         typename Space::Point const* points, View<Real const> coordinates,
                                         View<Dimension<Real> const> dimensions, Metric metric, Height const* heights,
                                         Real reach, bool is_first, Nearest<Real>* nearest) {
    auto const is_alone = [&](Index place) { return nearest[heights[place].index].index < 0; };
    if (!is_first) {
      bool any = false;
      for (Index place = strip.first(); place <= strip.last(); ++place) any |= is_alone(place);
      if (!any) return;
    }
    Tiles<Space> const tiles(grid, starts);
    SortedHits<Space> const hits{starts.data(), points};
    Coordinates<Real> const sorted(coordinates, dimensions);
    PointStrip<Space, Strip> const own(strip, points, sorted, metric);
    tiles.share_searches(strip, hits, !is_first, [&](StripPart part) {
      if (strip.size() > 1 && !is_first && !is_alone(part.first)) return;
      ClosestHigher<Real, Strip> closest(strip, heights, reach);
      tiles.template for_each_near<2, false>(part, hits, [&](Index place, auto const& other, auto) {
        closest.consider(own, place, other, heights[place]);
      });
      part.for_each_slot(strip, [&](Index slot) { nearest[heights[strip.first() + slot].index] = closest.at(slot); });
    });
  }
}  // namespace sluice::clue
