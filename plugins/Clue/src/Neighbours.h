#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "plugins/Clue/src/Distances.h"

// The two searches of CLUE. Both run over places in the sorted hits, and avoid branches, which would be a coin toss.

namespace sluice::clue {
  /// Orders hits by density, and then by index.
  struct alignas(8) Height {
    std::int32_t density;  ///< Rises with `rho`.
    Index index;
  };

  SLUICE_KERNEL Height height_of(float rho, Index index) {
    auto const bits = bit_cast<std::int32_t>(rho);
    // Both zeros give 0, and no `rho` gives the least integer, so the searches may subtract 1.
    return {bits < 0 ? -(bits & INT32_MAX) : bits, index};
  }

  /// Without the amplitude.
  SLUICE_KERNEL double share_at(double distance, Weighting const& weighting) {
    if (weighting.shape == Weighting::Shape::exponential) return exp(-distance / weighting.width);
    double const deviation = (distance - weighting.mean) / weighting.width;
    return exp(-0.5 * deviation * deviation);
  }

  template <class Space, class Real = typename Space::Real>
  SLUICE_KERNEL void find_density(Strip whole, typename Space::GridArgument grid, View<Index const> starts,
                                  typename Space::Point const* points, View<Real const> coordinates,
                                  View<Dimension<Real> const> dimensions, Metric metric, Index const* indices,
                                  Real reach, Weighting weighting, float* rho, Height* heights) {
    Tiles<Space> const tiles(grid, starts);
    SortedHits<Space> const hits{starts.data(), points};
    Coordinates<Real> const sorted(coordinates, dimensions);
    tiles.share_searches(whole, hits, [&](Strip strip) {
      PointStrip<Space> const own(strip, points, sorted, metric);
      double sums[Strip::width] = {};
      tiles.template for_each_near<1>(strip, hits, [&](Index place, auto const& other) {
        Index const own_slot = place - strip.first();
        auto const is_neighbour = [&](Index slot, Real measure) -> std::uint32_t {
          return (measure <= reach) & (other.layer == own.layer[slot]) & (slot != own_slot);
        };
        if constexpr (!Space::is_plain) {
          if (weighting.shape != Weighting::Shape::flat) {
            return own.measure_to(place, other, [&](Index slot, Real measure) {
              if (slot < strip.size() && is_neighbour(slot, measure))
                sums[slot] += other.weight * share_at(distance_of(measure, metric), weighting);
            });
          }
        }
        auto const weight = bit_cast<std::uint32_t>(other.weight);
        own.measure_to(place, other, [&](Index slot, Real measure) {
          sums[slot] += bit_cast<float>(weight & -is_neighbour(slot, measure));
        });
      });
      for (Index slot = 0; slot < strip.size(); ++slot) {
        Index const place = strip.first() + slot;
        Index const index = indices[place];
        auto const density = static_cast<float>(points[place].weight + weighting.amplitude * sums[slot]);
        rho[index] = density;
        heights[place] = height_of(density, index);
      }
    });
  }

  SLUICE_KERNEL void gather_heights(Index place, Index const* indices, float const* rho, Height* heights) {
    heights[place] = height_of(rho[indices[place]], indices[place]);
  }

  template <class Real>
  struct alignas(2 * sizeof(Real)) Nearest {
    Real measure;
    Index index;  ///< -1 if there is none, at an infinite distance.
  };

  /// Looks up to two units far. A search that is not the first is only for the hits that have found nobody.
  template <class Space, class Real = typename Space::Real>
  SLUICE_KERNEL void find_nearest_higher(Strip whole, typename Space::GridArgument grid, View<Index const> starts,
                                         typename Space::Point const* points, View<Real const> coordinates,
                                         View<Dimension<Real> const> dimensions, Metric metric, Height const* heights,
                                         Real reach, bool is_first, Nearest<Real>* nearest) {
    using Bits = BitsOf<Real>;
    Tiles<Space> const tiles(grid, starts);
    SortedHits<Space> const hits{starts.data(), points};
    Coordinates<Real> const sorted(coordinates, dimensions);
    constexpr auto nobody = UINT32_MAX;
    constexpr Bits without_sign = std::numeric_limits<Bits>::max();
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    auto const search = [&](Strip strip) {
      PointStrip<Space> const own(strip, points, sorted, metric);
      std::int32_t densities[Strip::width];
      Index indices[Strip::width];
      // The bits of measures order as those do, and those of a NaN come after all.
      Bits best_measures[Strip::width];
      std::uint32_t best_indices[Strip::width];
      Strip::for_each_slot([&](Index slot) {
        densities[slot] = heights[strip[slot]].density;
        indices[slot] = heights[strip[slot]].index;
        best_measures[slot] = bit_cast<Bits>(reach);
        best_indices[slot] = nobody;
      });
      tiles.template for_each_near<2>(strip, hits, [&](Index place, auto const& other) {
        Height const height = heights[place];
        own.measure_to(place, other, [&](Index slot, Real measure) {
          // Moving the bar by 1 lets the index break a tie.
          bool const higher = height.density > densities[slot] - (height.index > indices[slot]);
          bool const counts = higher & (other.layer == own.layer[slot]);
          Bits const bits = (bit_cast<Bits>(measure) | -Bits{!counts}) & without_sign;
          // Two minima, so that each hit waits for little of the one before.
          best_indices[slot] = min<std::uint32_t>(best_indices[slot] | -(bits < best_measures[slot]),
                                                  height.index | -(bits > best_measures[slot]));
          best_measures[slot] = min(best_measures[slot], bits);
        });
      });
      for (Index slot = 0; slot < strip.size(); ++slot) {
        bool const found = best_indices[slot] != nobody;
        nearest[indices[slot]] = {bit_cast<Real>(max(best_measures[slot], bit_cast<Bits>(infinity) & -Bits{!found})),
                                  static_cast<Index>(best_indices[slot])};
      }
    };
    if (is_first) return tiles.share_searches(whole, hits, search);
    for (Index place = whole.first(); place <= whole.last(); ++place) {
      if (nearest[heights[place].index].index < 0) search(Strip(place, 1));
    }
  }
}  // namespace sluice::clue
