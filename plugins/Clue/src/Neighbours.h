#pragma once

#include <cstdint>

#include "plugins/Clue/src/Tiles.h"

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

  template <bool Wraps>
  SLUICE_KERNEL void find_density(Strip whole, Grid grid, View<Index const> starts, Point const* points,
                                  Index const* indices, float dc_squared, double neighbour_weight, float* rho,
                                  Height* heights) {
    Tiles<Wraps> const tiles(grid, starts);
    SortedHits const hits{starts.data(), points};
    tiles.share_searches(whole, hits, [&](Strip strip) {
      PointStrip const own(strip, hits.points);
      double sums[Strip::width] = {};
      tiles.template for_each_near<1>(strip, hits, [&](Index place, Point const& other) {
        Index const own_slot = place - strip.first();
        auto const weight = bit_cast<std::uint32_t>(other.weight);
        Strip::for_each_slot([&](Index slot) {
          std::uint32_t const is_neighbour = (tiles.distance_squared(own, slot, other) <= dc_squared) &
                                             (other.layer == own.layer[slot]) & (slot != own_slot);
          sums[slot] += bit_cast<float>(weight & -is_neighbour);
        });
      });
      for (Index slot = 0; slot < strip.size(); ++slot) {
        Index const place = strip.first() + slot;
        Index const index = indices[place];
        auto const density = static_cast<float>(own.weight[slot] + neighbour_weight * sums[slot]);
        rho[index] = density;
        heights[place] = height_of(density, index);
      }
    });
  }

  SLUICE_KERNEL void gather_heights(Index place, Index const* indices, float const* rho, Height* heights) {
    heights[place] = height_of(rho[indices[place]], indices[place]);
  }

  struct alignas(8) Nearest {
    float distance_squared;
    Index index;  ///< -1 if there is none, at an infinite distance.
  };

  /// Looks up to two units far. A search that is not the first is only for the hits that have found nobody.
  template <bool Wraps>
  SLUICE_KERNEL void find_nearest_higher(Strip whole, Grid grid, View<Index const> starts, Point const* points,
                                         Height const* heights, float reach_squared, bool is_first, Nearest* nearest) {
    Tiles<Wraps> const tiles(grid, starts);
    SortedHits const hits{starts.data(), points};
    constexpr auto nobody = UINT32_MAX;
    auto const search = [&](Strip strip) {
      PointStrip const own(strip, hits.points);
      std::int32_t densities[Strip::width];
      Index indices[Strip::width];
      // The bits of squared distances order as those do, and those of a NaN come after all.
      std::int32_t best_distances[Strip::width];
      std::uint32_t best_indices[Strip::width];
      Strip::for_each_slot([&](Index slot) {
        densities[slot] = heights[strip[slot]].density;
        indices[slot] = heights[strip[slot]].index;
        best_distances[slot] = bit_cast<std::int32_t>(reach_squared);
        best_indices[slot] = nobody;
      });
      tiles.template for_each_near<2>(strip, hits, [&](Index place, Point const& other) {
        Height const height = heights[place];
        Strip::for_each_slot([&](Index slot) {
          // Moving the bar by 1 lets the index break a tie.
          bool const higher = height.density > densities[slot] - (height.index > indices[slot]);
          bool const counts = higher & (other.layer == own.layer[slot]);
          auto const distance =
              (bit_cast<std::int32_t>(tiles.distance_squared(own, slot, other)) | -!counts) & INT32_MAX;
          // Two minima, so that each hit waits for little of the one before.
          best_indices[slot] = min<std::uint32_t>(best_indices[slot] | -(distance < best_distances[slot]),
                                                  height.index | -(distance > best_distances[slot]));
          best_distances[slot] = min(best_distances[slot], distance);
        });
      });
      for (Index slot = 0; slot < strip.size(); ++slot) {
        bool const found = best_indices[slot] != nobody;
        constexpr auto infinity = std::int32_t{0x7f800000};
        nearest[indices[slot]] = {bit_cast<float>(max(best_distances[slot], infinity & -!found)),
                                  static_cast<Index>(best_indices[slot])};
      }
    };
    if (is_first) return tiles.share_searches(whole, hits, search);
    for (Index place = whole.first(); place <= whole.last(); ++place) {
      if (nearest[heights[place].index].index < 0) search(Strip(place, 1));
    }
  }
}  // namespace sluice::clue
