#pragma once

#include <cstdint>

#include "plugins/Clue/src/Tiles.h"

// The two searches of CLUE. Both run over places in the sorted hits, and avoid branches, which would be a coin toss.

namespace sluice::clue {
  /// Orders hits by density and then by index, in one comparison.
  using Height = std::uint64_t;

  /// A squared distance above the index of a hit, so that the least is the nearest, and the lowest index on a tie.
  using Nearest = std::uint64_t;
  inline constexpr Nearest nobody = UINT64_MAX;

  SLUICE_KERNEL Index index_in(std::uint64_t key) { return static_cast<Index>(key & UINT32_MAX); }

  SLUICE_KERNEL float distance_squared_in(Nearest nearest) { return bit_cast<float>(static_cast<std::uint32_t>(nearest >> 32)); }

  SLUICE_KERNEL Height height_of(float rho, Index index) {
    auto const bits = bit_cast<std::uint32_t>(rho + 0.0F);  // -0 becomes 0, which it equals.
    std::uint32_t const rising = bits >> 31 != 0 ? ~bits : bits | 0x80000000U;
    return Height{rising} << 32 | static_cast<std::uint32_t>(index);
  }

  template <bool Wraps>
  SLUICE_KERNEL void find_density(Index place, Tiles<Wraps> tiles, Index const* starts, Point const* points,
                                  Index const* indices, float dc_squared, double neighbour_weight, float* rho,
                                  Height* heights) {
    Point const self = points[place];
    double sum = 0;
    tiles.template for_each_near<1>(self, starts, points, [&](Index other, Point const point) {
      std::uint32_t const counts =
          (tiles.distance_squared(self, point) <= dc_squared) & (point.layer == self.layer) & (other != place);
      sum += bit_cast<float>(bit_cast<std::uint32_t>(point.weight) & -counts);
    });
    auto const density = static_cast<float>(self.weight + neighbour_weight * sum);
    rho[indices[place]] = density;
    heights[place] = height_of(density, indices[place]);
  }

  SLUICE_KERNEL void gather_heights(Index place, Index const* indices, float const* rho, Height* heights) {
    heights[place] = height_of(rho[indices[place]], indices[place]);
  }

  /// How far one search looks, as squared distances.
  struct Reach {
    float one_ring;   ///< What the adjacent cells are sure to hold.
    float two_rings;  ///< At most what the next ring is sure to hold.
    bool is_first;    ///< Later searches are only for the hits that have found nobody.
  };

  template <bool Wraps>
  SLUICE_KERNEL void find_nearest_higher(Index place, Tiles<Wraps> tiles, Index const* starts, Point const* points,
                                         Height const* heights, Reach reach, Nearest* nearest) {
    Height const own = heights[place];
    if (!reach.is_first && nearest[index_in(own)] != nobody) return;
    Point const self = points[place];
    Nearest best = nobody;
    auto const consider = [&](Index other, Point const point) {
      Height const height = heights[other];
      auto const distance = bit_cast<std::uint32_t>(tiles.distance_squared(self, point));
      Nearest const ruled_out = (height <= own) | (point.layer != self.layer);
      best = min(best, Nearest{distance} << 32 | (height & UINT32_MAX) | -ruled_out);
    };
    // `nobody` reads as NaN, and so is within no distance.
    auto const found_within = [&](float limit) { return distance_squared_in(best) <= limit; };
    tiles.template for_each_near<1>(self, starts, points, consider);
    if (reach.two_rings > reach.one_ring && !found_within(reach.one_ring)) {
      tiles.template for_each_near<2>(self, starts, points, consider);
    }
    nearest[index_in(own)] = found_within(reach.two_rings) ? best : nobody;
  }
}  // namespace sluice::clue
