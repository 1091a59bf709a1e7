#pragma once

#include "HeterogeneousCore/Kernel/interface/Check.h"
#include "plugins/Clue/src/Search.h"
#include "plugins/Clue/src/Tiles.h"

// The kernels of a counting sort whose hits arrive in their tiles in any order, and are put in order afterwards.

namespace sluice::clue {
  template <class Space, class Real = typename Space::Real>
  SLUICE_KERNEL void count_hits(Index i, Real const* x, Real const* y, Real const* z, std::int32_t const* layer,
                                float const* weight, typename Space::GridArgument grid, View<Index> counts,
                                Arrival* arrivals, Check finite) {
    auto const point = point_at<Space>(i, x, y, z, layer, weight);
    if (!finite.require(is_finite(point), i)) return;
    Index const tile = Tiles<Space>(grid, counts).tile(point);
    arrivals[i] = {tile, atomic_add(counts[tile], 1)};
  }

  /// The points travel too: one scattered store costs less than gathering their columns later.
  template <class Space, class Real = typename Space::Real>
  SLUICE_KERNEL void list_hits(Index i, Real const* x, Real const* y, Real const* z, std::int32_t const* layer,
                               float const* weight, Arrival const* arrivals, Index const* starts, Listed* listed,
                               typename Space::Point* listed_points) {
    auto const arrival = arrivals[i];
    Index const at = starts[arrival.tile] + arrival.order;
    listed[at] = {arrival.tile, i};
    listed_points[at] = point_at<Space>(i, x, y, z, layer, weight);
  }

  /// Ordering a tile takes as many steps as there are pairs in it, which only a search of all pairs can afford.
  enum class TileOrder { by_index, any };

  template <class Point>
  SLUICE_KERNEL void place_hits(Strip strip, Listed const* listed, Point const* listed_points, TileOrder order,
                                Index const* starts, Point* sorted_points, Index* sorted_indices) {
    Index own_tiles[Strip::width];
    Index indices[Strip::width];
    Index places[Strip::width];
    Strip::for_each_slot([&](Index slot) {
      own_tiles[slot] = listed[strip[slot]].tile;
      indices[slot] = listed[strip[slot]].index;
      places[slot] = strip[slot];
    });
    if (order == TileOrder::by_index) {
      Index const first = starts[own_tiles[0]];
      Strip::for_each_slot([&](Index slot) { places[slot] = first; });
      for (Index at = first, end = starts[own_tiles[Strip::width - 1] + 1]; at < end; ++at) {
        Listed const other = listed[at];
        Strip::for_each_slot(
            [&](Index slot) { places[slot] += other.tile < own_tiles[slot] + (other.index < indices[slot]); });
      }
    }
    for (Index slot = 0; slot < strip.size(); ++slot) {
      sorted_points[places[slot]] = listed_points[strip.first() + slot];
      sorted_indices[places[slot]] = indices[slot];
    }
  }
}  // namespace sluice::clue
