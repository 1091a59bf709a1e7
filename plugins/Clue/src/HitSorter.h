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
  SLUICE_KERNEL void count_hits(Index i, Hits::ConstView hits, Tiles<Wraps> tiles, Index* counts, Arrival* arrivals) {
    Index const tile = tiles.tile(point_of(hits, i, tiles));
    arrivals[i] = {tile, atomic_add(counts[tile], 1)};
  }

  template <bool Wraps>
  SLUICE_KERNEL void check_and_count_hits(Index i, Hits::ConstView hits, Tiles<Wraps> tiles, Index* counts,
                                          Arrival* arrivals, Check finite) {
    if (finite.require(abs(hits.x[i]) <= FLT_MAX && abs(hits.y[i]) <= FLT_MAX && abs(hits.weight[i]) <= FLT_MAX, i)) {
      count_hits(i, hits, tiles, counts, arrivals);
    }
  }

  /// The points travel too: one scattered store costs less than gathering four columns later.
  template <bool Wraps>
  SLUICE_KERNEL void list_hits(Index i, Hits::ConstView hits, Tiles<Wraps> tiles, Arrival const* arrivals,
                               Index const* starts, Listed* listed, Point* listed_points) {
    auto const arrival = arrivals[i];
    Index const at = starts[arrival.tile] + arrival.order;
    listed[at] = {arrival.tile, i};
    listed_points[at] = point_of(hits, i, tiles);
  }

  /// Ordering a tile takes as many steps as there are pairs in it, which only a search of all pairs can afford.
  enum class TileOrder { by_index, any };

  SLUICE_KERNEL void place_hits(Strip strip, Listed const* listed, Point const* listed_points, TileOrder order,
                                SortedHits sorted) {
    Index own_tiles[Strip::width];
    Index indices[Strip::width];
    Index places[Strip::width];
    Strip::for_each_slot([&](Index slot) {
      own_tiles[slot] = listed[strip[slot]].tile;
      indices[slot] = listed[strip[slot]].index;
      places[slot] = strip[slot];
    });
    if (order == TileOrder::by_index) {
      Index const first = sorted.starts[own_tiles[0]];
      Strip::for_each_slot([&](Index slot) { places[slot] = first; });
      for (Index at = first, end = sorted.starts[own_tiles[Strip::width - 1] + 1]; at < end; ++at) {
        Listed const other = listed[at];
        Strip::for_each_slot(
            [&](Index slot) { places[slot] += other.tile < own_tiles[slot] + (other.index < indices[slot]); });
      }
    }
    for (Index slot = 0; slot < strip.size(); ++slot) {
      sorted.points[places[slot]] = listed_points[strip.first() + slot];
      sorted.indices[places[slot]] = indices[slot];
    }
  }

  /// Holds the sort's scratch memory, which each sort fills anew.
  class HitSorter {
   public:
    HitSorter(Launcher& launcher, Index hits, Index tile_count)
        : starts_(launcher.scratch<Index>(tile_count + 1)),
          arrivals_(launcher.scratch<Arrival>(hits)),
          listed_(launcher.scratch<Listed>(hits)),
          listed_points_(launcher.scratch<Point>(hits)),
          sorted_{starts_.device_pointer(), launcher.scratch<Point>(hits).device_pointer(),
                  launcher.scratch<Index>(hits).device_pointer()} {}

    /// An event's first sort, which orders each tile by index. It fails the event for hits that cannot be clustered.
    template <bool Wraps>
    SortedHits check_and_sort(Launcher& launcher, Hits::ConstHandle const& hits, Tiles<Wraps> const& tiles,
                              PairLimit limit) const {
      auto const finite = launcher.check("hit {} (from 0): its x, y or weight is NaN or infinite, not a finite number");
      launcher.fill(starts_, 0);
      launcher.launch<check_and_count_hits<Wraps>>(hits.size(), hits, tiles, starts_, arrivals_, finite);
      exclusive_scan(launcher, starts_, starts_);
      limit_pairs(launcher, hits, starts_, limit);
      return place(launcher, hits, tiles, TileOrder::by_index);
    }

    /// Leaves each tile in any order.
    template <bool Wraps>
    SortedHits sort_again(Launcher& launcher, Hits::ConstHandle const& hits, Tiles<Wraps> const& tiles) const {
      launcher.fill(starts_, 0);
      launcher.launch<count_hits<Wraps>>(hits.size(), hits, tiles, starts_, arrivals_);
      exclusive_scan(launcher, starts_, starts_);
      return place(launcher, hits, tiles, TileOrder::any);
    }

   private:
    template <bool Wraps>
    SortedHits place(Launcher& launcher, Hits::ConstHandle const& hits, Tiles<Wraps> const& tiles,
                     TileOrder order) const {
      launcher.launch<list_hits<Wraps>>(hits.size(), hits, tiles, arrivals_, starts_, listed_, listed_points_);
      launcher.launch<place_hits>(hits.size(), listed_, listed_points_, order, sorted_);
      return sorted_;
    }

    DeviceSpan<Index> starts_;
    DeviceSpan<Arrival> arrivals_;
    DeviceSpan<Listed> listed_;
    DeviceSpan<Point> listed_points_;
    SortedHits sorted_;
  };
}  // namespace sluice::clue
