#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Strip.h"
#include "HeterogeneousCore/Kernel/interface/View.h"
#include "plugins/Clue/src/Space.h"
#include "plugins/Clue/src/StripPart.h"

namespace sluice::clue {
  /// The hits in the order of their tiles.
  template <class Space>
  struct SortedHits {
    Index const* starts;  ///< Each tile's first place, and then the number of hits.
    typename Space::Point const* points;
  };

  /// A power of two.
  inline Index tiles_for(Index hits, std::size_t dimensions) {
    int const fewest_bits = dimensions > 2 ? 8 : 6;
    constexpr int most_bits = 30;
    return 1 << min(max(static_cast<int>(std::bit_width(static_cast<std::uint32_t>(hits))), fewest_bits), most_bits);
  }

  /// A grid, folded into a table of tiles whose size follows the number of hits.
  ///
  /// A step in column, row or plane is a fixed step in the table, which wraps around. So the neighbours in a row are
  /// one stretch of the sorted hits. A tile may also hold hits from far away, which the distance then rules out.
  template <class Space>
  class Tiles {
   public:
    using Real = typename Space::Real;
    using Point = typename Space::Point;

    /// `starts` has a cell for each tile, and one more.
    SLUICE_KERNEL Tiles(typename Space::GridArgument const& grid, View<Index const> starts)
        : grid_(grid_in(grid)),
          last_(starts.capacity() - 2),
          // The golden ratio's share of the table spreads rows evenly, and the second share puts planes between them.
          row_step_(share_of_table(0x9e3779b9U) | 1),
          plane_step_(share_of_table(0x2887293fU) | 1) {}

    SLUICE_KERNEL Index count() const { return static_cast<Index>(last_ + 1); }

    SLUICE_KERNEL Index tile(Point const& point) const { return tile(cell_of(point), point.layer); }

    /// Whether `near_tile` may stand in for `tile`.
    SLUICE_KERNEL bool is_near(Real x, Real y, Real z) const {
      bool const in_plane = grid_.x.is_near(x) & grid_.y.is_near(y);
      return Space::axes == 3 ? in_plane & grid_.z.is_near(z) & !wraps() : in_plane;
    }

    /// It has no branch, so it can be vectorised.
    SLUICE_KERNEL Index near_tile(Real x, Real y, Real z, std::int32_t layer) const {
      std::uint32_t const plane = Space::axes == 3 ? grid_.z.near_cell(z) & -std::uint32_t{has_planes()} : 0;
      return tile({grid_.x.near_cell(x), grid_.y.near_cell(y), plane}, layer);
    }

    /// Calls `search` with each part of the strip: all of it, unless its hits lie too far apart to share a
    /// `for_each_near`, or are to be searched for `singly`.
    template <class Strip, class Search>
    SLUICE_KERNEL void share_searches(Strip strip, SortedHits<Space> const& hits, bool singly, Search search) const {
      if constexpr (Strip::width == 1) {
        Index const own = tile(hits.points[strip.first()]);
        return search(StripPart{strip.first(), strip.first() + 1, own, own});
      }
      // The stretches of a search must not meet. They start over a fifth of the table apart, or in space a sixteenth.
      Index const widest = count() / (has_planes() ? 64 : 8);
      for (Index first = strip.first(), size = 0; first <= strip.last(); first += size) {
        size = singly || wraps() || strip.size() == 1 ? 1 : strip.last() + 1 - first;
        Index const lowest = tile(hits.points[first]);
        Index highest = lowest;
        for (; size > 1; size /= 2) {
          highest = tile(hits.points[first + size - 1]);
          if (highest - lowest <= widest) break;
        }
        search(StripPart{first, first + size, lowest, size == 1 ? lowest : highest});
      }
    }

    /// Calls `visit(place, point, may_be_own)` once for each hit within `Units` (1 or 2) of any hit of the part, and
    /// for some others. The hits near any one of them come by plane, row, column and place, whatever else is in the
    /// part. `may_be_own` is a `std::bool_constant`. With `TellsOwn` it is false in the rows that the part does not lie
    /// in.
    template <Index Units, bool TellsOwn, class Visit>
    SLUICE_KERNEL void for_each_near(StripPart part, SortedHits<Space> const& hits, Visit visit) const {
      auto const visit_any = [&](Index place, Point const& point) { visit(place, point, std::true_type()); };
      auto const visit_other = [&](Index place, Point const& point) { visit(place, point, std::false_type()); };
      if constexpr (!Space::is_plain) {
        if (wraps()) return for_each_across_seams(hits.points[part.first], Units, hits, visit_any);
      }
      Index const tiles = part.highest_tile - part.lowest_tile + 2 * Units + 1;
      for (Index plane = -plane_rings(); plane <= plane_rings(); ++plane) {
        for (Index row = -row_rings(); row <= row_rings(); ++row) {
          auto const first =
              static_cast<Index>((part.lowest_tile - Units + row * row_step_ + plane * plane_step_) & last_);
          if (TellsOwn && (row != 0 || plane != 0)) {
            visit_tiles(hits, first, tiles, visit_other);
          } else {
            visit_tiles(hits, first, tiles, visit_any);
          }
        }
      }
    }

   private:
    struct Cell {
      std::uint32_t column;
      std::uint32_t row;
      std::uint32_t plane;
    };

    SLUICE_KERNEL static Grid<Real> grid_in(Grid<Real> const& grid) { return grid; }
    SLUICE_KERNEL static Grid<Real> grid_in(Grid<Real> const* grid) { return *grid; }

    SLUICE_KERNEL bool has_planes() const { return Space::is_plain ? Space::axes == 3 : grid_.axes == 3; }
    SLUICE_KERNEL Index plane_rings() const { return has_planes() ? 1 : 0; }
    SLUICE_KERNEL Index row_rings() const { return Space::is_plain || grid_.axes > 1 ? 1 : 0; }
    SLUICE_KERNEL bool wraps() const {
      return !Space::is_plain && (grid_.x.wraps() || grid_.y.wraps() || grid_.z.wraps());
    }

    SLUICE_KERNEL Cell cell_of(Point const& point) const {
      constexpr bool may_wrap = !Space::is_plain;
      return {grid_.x.template cell<may_wrap>(point.at[0]), grid_.y.template cell<may_wrap>(point.at[1]),
              has_planes() ? grid_.z.template cell<may_wrap>(point.at[Space::axes - 1]) : 0};
    }

    /// The place that lies `share` / 2^32 of the way through the table.
    SLUICE_KERNEL std::uint32_t share_of_table(std::uint32_t share) const {
      return static_cast<std::uint32_t>(std::uint64_t{share} * (last_ + 1) >> 32);
    }

    SLUICE_KERNEL Index tile(Cell cell, std::int32_t layer) const {
      // The high bits of a product, since layers may be packed identifiers that differ only in theirs.
      std::uint32_t const layer_start = share_of_table(static_cast<std::uint32_t>(layer) * 0x6a09e667U);
      return static_cast<Index>((cell.column + cell.row * row_step_ + cell.plane * plane_step_ + layer_start) & last_);
    }

    /// Across a seam two cells may share a tile, so each hit is taken only for its own cell.
    template <class Visit>
    SLUICE_KERNEL void for_each_across_seams(Point const& centre, Index units, SortedHits<Space> const& hits,
                                             Visit visit) const {
      Cell const own = cell_of(centre);
      grid_.z.for_each_cell(own.plane, plane_rings(), [&](std::uint32_t plane) {
        grid_.y.for_each_cell(own.row, row_rings(), [&](std::uint32_t row) {
          grid_.x.for_each_run(own.column, units, [&](std::uint32_t column, Index columns) {
            visit_tiles(hits, tile({column, row, plane}, centre.layer), columns, [&](Index place, Point const& point) {
              if (point.layer != centre.layer) return;
              Cell const cell = cell_of(point);
              bool const is_in_run = cell.column - column < static_cast<std::uint32_t>(columns);
              if (is_in_run && cell.row == row && cell.plane == plane) visit(place, point);
            });
          });
        });
      });
    }

    template <class Visit>
    SLUICE_KERNEL void visit_tiles(SortedHits<Space> const& hits, Index first, Index tiles, Visit visit) const {
      // A second round only where the stretch runs off the end of the table.
      for (; tiles > 0; first = 0) {
        Index const stretch = min(tiles, count() - first);
        Index const end = hits.starts[first + stretch];
        for (Index place = hits.starts[first]; place < end; ++place) visit(place, Point(hits.points[place]));
        tiles -= stretch;
      }
    }

    Grid<Real> grid_;
    std::uint32_t last_;
    std::uint32_t row_step_;
    std::uint32_t plane_step_;
  };
}  // namespace sluice::clue
