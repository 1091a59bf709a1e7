#pragma once

#include <bit>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Strip.h"
#include "HeterogeneousCore/Kernel/interface/View.h"
#include "plugins/Clue/src/Axis.h"

namespace sluice::clue {
  /// Endless cells on every layer. A cell is one unit wide, and two high and deep, since a search costs by the row.
  template <class Real>
  struct Grid {
    SLUICE_KERNEL Grid(double unit, Index axis_count, Dimension<Real> along_x = {}, Dimension<Real> along_y = {},
                       Dimension<Real> along_z = {})
        : x(unit, along_x), y(2 * unit, along_y), z(2 * unit, along_z), axes(axis_count) {}

    Axis<Real> x;
    Axis<Real> y;
    Axis<Real> z;
    Index axes;  ///< How many of them are in use.
  };

  /// What the kernels are compiled for. A plain space is Euclidean, with flat weights, no scale and no period, and its
  /// points hold all coordinates. Those of any other hold the three that its grid is laid over.
  template <class RealType, int Axes, bool Plain>
  struct Space {
    using Real = RealType;
    static constexpr int axes = Axes;
    static constexpr bool is_plain = Plain;

    /// Few loads bring all that a neighbour search needs of a hit.
    struct alignas(sizeof(Real) * Axes % 16 == 8 ? 16 : sizeof(Real)) Point {
      Real at[Axes];
      std::int32_t layer;
      float weight;
    };

    /// Unless it is plain, each event has a grid of its own.
    using GridArgument = std::conditional_t<Plain, Grid<Real>, Grid<Real> const*>;
  };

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

    /// Calls `search` with the strip, or else with each of its hits alone if they cannot share a `for_each_near`.
    template <class Search>
    SLUICE_KERNEL void share_searches(Strip strip, SortedHits<Space> const& hits, Search search) const {
      // The stretches of a search must not meet. They start over a fifth of the table apart, or in space a sixteenth.
      bool const is_shared =
          strip.size() == 1 || (!wraps() && tile(hits.points[strip.last()]) - tile(hits.points[strip.first()]) <=
                                                count() / (has_planes() ? 64 : 8));
      if constexpr (Space::is_plain) {
        // A call of its own, in which the compiler knows that the strip is full.
        if (is_shared) return search(strip);
      }
      for (Index place = strip.first(); place <= strip.last(); place += is_shared ? strip.size() : 1)
        search(is_shared ? strip : Strip(place, 1));
    }

    /// Calls `visit(place, point)` once for each hit within `Units` (1 or 2) of any hit of the strip, and for some
    /// others. The hits near any one of them come by plane, row, column and place, whatever else is in the strip.
    template <Index Units, class Visit>
    SLUICE_KERNEL void for_each_near(Strip strip, SortedHits<Space> const& hits, Visit visit) const {
      Point const centre = hits.points[strip.first()];
      if constexpr (!Space::is_plain) {
        if (wraps()) return for_each_across_seams(centre, Units, hits, visit);
      }
      Index const lowest = tile(centre);
      Index const highest = strip.size() == 1 ? lowest : tile(hits.points[strip.last()]);
      for (Index plane = -plane_rings(); plane <= plane_rings(); ++plane) {
        for (Index row = -row_rings(); row <= row_rings(); ++row) {
          auto const first = static_cast<Index>((lowest - Units + row * row_step_ + plane * plane_step_) & last_);
          visit_tiles(hits, first, highest - lowest + 2 * Units + 1, visit);
        }
      }
    }

   private:
    using Real = typename Space::Real;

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
          grid_.x.for_each_cell(own.column, units, [&](std::uint32_t column) {
            visit_tiles(hits, tile({column, row, plane}, centre.layer), 1, [&](Index place, Point const& point) {
              Cell const cell = cell_of(point);
              if (cell.column == column && cell.row == row && cell.plane == plane) visit(place, point);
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
