#pragma once

#include <cfloat>

#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Clue/src/PairLimit.h"
#include "plugins/Clue/src/Tiles.h"

// A counting sort of the hits by tile.

namespace sluice::clue {
  struct alignas(8) Arrival {
    Index tile;
    Index order;  ///< Among the hits of the tile; differs from run to run.
  };

  struct alignas(8) Listed {
    Index tile;
    Index index;
  };

  template <bool Wraps>
  SLUICE_KERNEL Point point_of(Hits::ConstView const& hits, Index i, Tiles<Wraps> const& tiles) {
    return tiles.reduced({hits.x[i], hits.y[i], hits.layer[i], hits.weight[i]});
  }

  template <bool Wraps>
  SLUICE_KERNEL void count_hits(Index i, Hits::ConstView hits, Grid grid, View<Index> counts, Arrival* arrivals) {
    Tiles<Wraps> const tiles(grid, counts);
    Index const tile = tiles.tile(point_of(hits, i, tiles));
    arrivals[i] = {tile, atomic_add(counts[tile], 1)};
  }

  template <bool Wraps>
  SLUICE_KERNEL void check_and_count_hits(Index i, Hits::ConstView hits, Grid grid, View<Index> counts,
                                          Arrival* arrivals, Check finite) {
    if (finite.require(abs(hits.x[i]) <= FLT_MAX && abs(hits.y[i]) <= FLT_MAX && abs(hits.weight[i]) <= FLT_MAX, i)) {
      count_hits<Wraps>(i, hits, grid, counts, arrivals);
    }
  }

  /// The points travel too: one scattered store costs less than gathering four columns later.
  template <bool Wraps>
  SLUICE_KERNEL void list_hits(Index i, Hits::ConstView hits, Grid grid, Arrival const* arrivals,
                               View<Index const> starts, Listed* listed, Point* listed_points) {
    auto const arrival = arrivals[i];
    Index const at = starts[arrival.tile] + arrival.order;
    listed[at] = {arrival.tile, i};
    listed_points[at] = point_of(hits, i, Tiles<Wraps>(grid, starts));
  }

  /// Ordering a tile takes as many steps as there are pairs in it, which only a search of all pairs can afford.
  enum class TileOrder { by_index, any };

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

  /// Holds the sorted hits, which each sort fills anew.
  template <bool Wraps>
  class HitSorter {
   public:
    HitSorter(Launcher& launcher, Capacity hits)
        : starts_(launcher.scratch<Index>(hits.map([](Index count) { return tiles_for(count) + 1; }))),
          arrivals_(launcher.scratch<Arrival>(hits)),
          listed_(launcher.scratch<Listed>(hits)),
          listed_points_(launcher.scratch<Point>(hits)),
          points_(launcher.scratch<Point>(hits)),
          indices_(launcher.scratch<Index>(hits)) {}

    /// An event's first sort, which orders each tile by index. It fails the event for hits that cannot be clustered.
    void check_and_sort(Launcher& launcher, Hits::ConstHandle const& hits, Grid const& grid, PairLimit limit) const {
      auto const finite = launcher.check("hit {} (from 0): its x, y or weight is NaN or infinite, not a finite number");
      launcher.fill(starts_, 0);
      launcher.launch<check_and_count_hits<Wraps>>(hits.size(), hits, grid, starts_, arrivals_, finite);
      exclusive_scan(launcher, starts_, starts_);
      limit_pairs(launcher, hits, starts_, limit);
      place(launcher, hits, grid, TileOrder::by_index);
    }

    /// Leaves each tile in any order.
    void sort_again(Launcher& launcher, Hits::ConstHandle const& hits, Grid const& grid) const {
      launcher.fill(starts_, 0);
      launcher.launch<count_hits<Wraps>>(hits.size(), hits, grid, starts_, arrivals_);
      exclusive_scan(launcher, starts_, starts_);
      place(launcher, hits, grid, TileOrder::any);
    }

    /// Each tile's first place, and then the number of hits.
    DeviceSpan<Index> const& starts() const { return starts_; }
    DeviceSpan<Point> const& points() const { return points_; }
    /// Where each of the points is in the input.
    DeviceSpan<Index> const& indices() const { return indices_; }

   private:
    void place(Launcher& launcher, Hits::ConstHandle const& hits, Grid const& grid, TileOrder order) const {
      launcher.launch<list_hits<Wraps>>(hits.size(), hits, grid, arrivals_, starts_, listed_, listed_points_);
      launcher.launch<place_hits>(hits.size(), listed_, listed_points_, order, starts_, points_, indices_);
    }

    DeviceSpan<Index> starts_;
    DeviceSpan<Arrival> arrivals_;
    DeviceSpan<Listed> listed_;
    DeviceSpan<Point> listed_points_;
    DeviceSpan<Point> points_;
    DeviceSpan<Index> indices_;
  };
}  // namespace sluice::clue
