#pragma once

#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Clue/src/Tiles.h"

// A counting sort of the hits by tile.

namespace sluice::clue {
  struct Arrival {
    Index tile;
    Index order;  ///< Among the hits of the tile; differs from run to run.
  };

  template <bool Wraps>
  SLUICE_KERNEL Point point_of(Hits::ConstView const& hits, Index i, Tiles<Wraps> const& tiles) {
    return tiles.point(hits.x[i], hits.y[i], hits.layer[i], hits.weight[i]);
  }

  template <bool Wraps>
  SLUICE_KERNEL void count_hits(Index i, Hits::ConstView hits, Tiles<Wraps> tiles, Index* counts, Arrival* arrivals) {
    Index const tile = tiles.tile(point_of(hits, i, tiles));
    arrivals[i] = {tile, atomic_add(counts[tile], 1)};
  }

  SLUICE_KERNEL void list_hits(Index i, Arrival const* arrivals, Index const* starts, Index* listed) {
    listed[starts[arrivals[i].tile] + arrivals[i].order] = i;
  }

  /// Without `listed`, a tile's hits stay in the order of their arrival.
  template <bool Wraps>
  SLUICE_KERNEL void place_hits(Index i, Hits::ConstView hits, Tiles<Wraps> tiles, Arrival const* arrivals,
                                Index const* starts, Index const* listed, Point* points, Index* indices) {
    auto const arrival = arrivals[i];
    Index const first = starts[arrival.tile];
    Index place = first;
    if (listed) {
      for (Index other = first, end = starts[arrival.tile + 1]; other < end; ++other) place += listed[other] < i ? 1 : 0;
    } else {
      place += arrival.order;
    }
    points[place] = point_of(hits, i, tiles);
    indices[place] = i;
  }

  /// Ordering a tile takes as many steps as there are pairs in it, which only a search of all pairs can afford.
  enum class TileOrder { by_index, any };

  /// The hits in the order of their tiles, in scratch memory that `sort` fills anew each time.
  class TiledHits {
   public:
    TiledHits(Launcher& launcher, Hits::ConstHandle const& hits, Index tile_count)
        : starts(launcher.scratch<Index>(tile_count + 1)),
          points(launcher.scratch<Point>(hits.size())),
          indices(launcher.scratch<Index>(hits.size())),
          arrivals_(launcher.scratch<Arrival>(hits.size())),
          listed_(launcher.scratch<Index>(hits.size())) {}

    template <bool Wraps>
    void sort(Launcher& launcher, Hits::ConstHandle const& hits, Tiles<Wraps> const& tiles, TileOrder order) const {
      auto const listed = order == TileOrder::by_index ? listed_ : DeviceSpan<Index>();
      launcher.fill(starts, 0);
      launcher.launch<count_hits<Wraps>>(hits.size(), hits, tiles, starts, arrivals_);
      exclusive_scan(launcher, starts, starts);
      launcher.launch<list_hits>(listed.size(), arrivals_, starts, listed);
      launcher.launch<place_hits<Wraps>>(hits.size(), hits, tiles, arrivals_, starts, listed, points, indices);
    }

    DeviceSpan<Index> starts;  ///< Each tile's first place, and then the number of hits.
    DeviceSpan<Point> points;
    DeviceSpan<Index> indices;  ///< Of the hit at each place.

   private:
    DeviceSpan<Arrival> arrivals_;
    DeviceSpan<Index> listed_;
  };
}  // namespace sluice::clue
