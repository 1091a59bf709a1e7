#pragma once

#include <array>

#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "plugins/Clue/src/AtomicSort.h"
#include "plugins/Clue/src/StableSort.h"

// A counting sort of the hits by tile, in the way that suits the back end.

namespace sluice::clue {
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
          listed_points_(launcher.scratch<Point>(room.is_sort_stable ? 0 : capacity_of(hits.size))),
          points_(launcher.scratch<Point>(capacity_of(hits.size))) {}

    /// Finds where each tile starts. It fails the event for hits that cannot be clustered.
    template <class GridHandle>
    void count(Launcher& launcher, GridHandle const& grid) const {
      auto const& [x, y, z] = *columns_;
      auto const finite =
          launcher.check("hit {} (from 0): a coordinate is NaN or infinite, or its weight is no finite float32 number");
      launcher.fill(room_->starts, 0);
      if (room_->is_sort_stable) {
        launcher.launch<find_tiles<Space>>(hits_->size, x, y, z, hits_->layer, hits_->weight, grid, room_->starts,
                                           room_->tiles, finite);
        launcher.launch<count_in_order>(1, room_->tiles.with_size(hits_->size), room_->starts, room_->orders);
      } else {
        launcher.launch<count_hits<Space>>(hits_->size, x, y, z, hits_->layer, hits_->weight, grid, room_->starts,
                                           room_->arrivals, finite);
      }
      exclusive_scan(launcher, room_->starts, room_->starts);
    }

    /// After `count`: fills `points`, and the room's `indices`.
    void place(Launcher& launcher, TileOrder order) const {
      auto const& [x, y, z] = *columns_;
      if (room_->is_sort_stable) {
        return launcher.launch<scatter_hits<Space>>(hits_->size, x, y, z, hits_->layer, hits_->weight, room_->tiles,
                                                    room_->orders, room_->starts, points_, room_->indices);
      }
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
