#pragma once

#include <array>
#include <limits>

#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Clue/src/Search.h"
#include "plugins/Clue/src/Tiles.h"

// A counting sort of the hits by tile.

namespace sluice::clue {
  template <class Space, class Real>
  SLUICE_KERNEL typename Space::Point point_at(Index i, Real const* x, Real const* y, Real const* z,
                                               std::int32_t const* layer, float const* weight) {
    if constexpr (Space::axes == 3) {
      return {{x[i], y[i], z[i]}, layer[i], weight[i]};
    } else {
      return {{x[i], y[i]}, layer[i], weight[i]};
    }
  }

  template <class Space, class Real = typename Space::Real>
  SLUICE_KERNEL void count_hits(Index i, Real const* x, Real const* y, Real const* z, std::int32_t const* layer,
                                float const* weight, typename Space::GridArgument grid, View<Index> counts,
                                Arrival* arrivals, Check finite) {
    auto const point = point_at<Space>(i, x, y, z, layer, weight);
    bool is_finite = abs(point.weight) <= std::numeric_limits<float>::max();
    for (Real const value : point.at) is_finite &= abs(value) <= std::numeric_limits<Real>::max();
    if (!finite.require(is_finite, i)) return;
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

  /// Holds the sorted hits, which each sort fills anew.
  template <class Space>
  class HitSorter {
   public:
    using Real = typename Space::Real;
    using Point = typename Space::Point;

    /// `columns` are the coordinates of the grid.
    HitSorter(Launcher& launcher, Points<Real> const& hits, std::array<DeviceSpan<Real const>, 3> const& columns,
              SearchRoom const& room)
        : hits_(&hits),
          columns_(&columns),
          room_(&room),
          listed_points_(launcher.scratch<Point>(capacity_of(hits.size))),
          points_(launcher.scratch<Point>(capacity_of(hits.size))) {}

    /// Finds where each tile starts. It fails the event for hits that cannot be clustered.
    template <class GridHandle>
    void count(Launcher& launcher, GridHandle const& grid) const {
      auto const& [x, y, z] = *columns_;
      auto const finite =
          launcher.check("hit {} (from 0): a coordinate is NaN or infinite, or its weight is no finite float32 number");
      launcher.fill(room_->starts, 0);
      launcher.launch<count_hits<Space>>(hits_->size, x, y, z, hits_->layer, hits_->weight, grid, room_->starts,
                                         room_->arrivals, finite);
      exclusive_scan(launcher, room_->starts, room_->starts);
    }

    /// After `count`: fills `points`, and the room's `indices`.
    void place(Launcher& launcher, TileOrder order) const {
      auto const& [x, y, z] = *columns_;
      launcher.launch<list_hits<Space>>(hits_->size, x, y, z, hits_->layer, hits_->weight, room_->arrivals,
                                        room_->starts, room_->listed, listed_points_);
      launcher.launch<place_hits<Point>>(hits_->size, room_->listed, listed_points_, order, room_->starts, points_,
                                         room_->indices);
    }

    DeviceSpan<Point> const& points() const { return points_; }

   private:
    Points<Real> const* hits_;
    std::array<DeviceSpan<Real const>, 3> const* columns_;
    SearchRoom const* room_;
    DeviceSpan<Point> listed_points_;
    DeviceSpan<Point> points_;
  };
}  // namespace sluice::clue
