#pragma once

#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "plugins/Clue/src/Search.h"
#include "plugins/Clue/src/Tiles.h"

// The kernels of a counting sort in which one thread counts an event's hits. That takes no atomics, and the hits of
// each tile arrive in the order of their indices.

namespace sluice::clue {
  template <class Space, class Strip = sluice::Strip, class Real = typename Space::Real>
  SLUICE_KERNEL void find_tiles(Strip strip, Real const* x, Real const* y, Real const* z, std::int32_t const* layer,
                                float const* weight, typename Space::GridArgument grid, View<Index const> starts,
                                Index* tiles_of_hits, Check finite) {
    Tiles<Space> const tiles(grid, starts);
    // A whole strip of ordinary hits takes vector instructions.
    Index unusual = strip.size() < Strip::width;
    if (unusual == 0) {
      Strip::for_each_slot([&](Index slot) {
        Index const i = strip.first() + slot;
        unusual |= !(tiles.is_near(x[i], y[i], z[i]) & is_finite_number(weight[i]));
      });
    }
    if (unusual == 0) {
      Index found[Strip::width];
      Strip::for_each_slot([&](Index slot) {
        Index const i = strip.first() + slot;
        found[slot] = tiles.near_tile(x[i], y[i], z[i], layer[i]);
      });
      Strip::for_each_slot([&](Index slot) { tiles_of_hits[strip.first() + slot] = found[slot]; });
      return;
    }
    for (Index i = strip.first(); i <= strip.last(); ++i) {
      auto const point = point_at<Space>(i, x, y, z, layer, weight);
      tiles_of_hits[i] = finite.require(is_finite(point), i) ? tiles.tile(point) : 0;
    }
  }

  /// `orders` get each hit's place within its tile.
  SLUICE_KERNEL void count_in_order(Index, View<Index const> tiles, Index* counts, Index* orders) {
    for (Index i = 0, size = tiles.size(); i < size; ++i) orders[i] = counts[tiles[i]]++;
  }

  template <class Space, class Real = typename Space::Real>
  SLUICE_KERNEL void scatter_hits(Index i, Real const* x, Real const* y, Real const* z, std::int32_t const* layer,
                                  float const* weight, Index const* tiles, Index const* orders, Index const* starts,
                                  typename Space::Point* points, Index* indices) {
    Index const place = starts[tiles[i]] + orders[i];
    points[place] = point_at<Space>(i, x, y, z, layer, weight);
    indices[place] = i;
  }
}  // namespace sluice::clue
