#pragma once

#include <bit>
#include <cstdint>

#include "plugins/Clue/src/Axis.h"

namespace sluice::clue {
  /// One load brings all that a neighbour search needs of a hit.
  struct alignas(16) Point {
    float x;
    float y;
    std::int32_t layer;
    float weight;
  };

  /// An endless grid of cells on every layer, folded into a table of tiles whose size follows the number of hits.
  ///
  /// Each row of cells starts at a hashed tile, and its cells follow on from there. So the neighbours in a row are one
  /// stretch of the sorted hits, and a tile may also hold hits from far away, which the distance then rules out.
  /// `Wraps` says whether either axis has a period.
  template <bool Wraps>
  class Tiles {
   public:
    Tiles(Index hits, double reach, float period_x, float period_y) : x_(reach, period_x), y_(reach, period_y) {
      // With at least 64 tiles, the golden-ratio hash keeps adjacent rows' stretches apart.
      constexpr int fewest_bits = 6;
      constexpr int most_bits = 30;
      auto const wanted = static_cast<std::uint32_t>(hits) / 2 * 3;
      shift_ = 32 - min(max(static_cast<int>(std::bit_width(wanted)), fewest_bits), most_bits);
    }

    SLUICE_KERNEL Index count() const { return static_cast<Index>(last() + 1); }

    SLUICE_KERNEL Point point(float x, float y, std::int32_t layer, float weight) const {
      return {Wraps ? x_.reduced(x) : x, Wraps ? y_.reduced(y) : y, layer, weight};
    }

    SLUICE_KERNEL Index tile(Point const& point) const {
      return tile(x_.cell<Wraps>(point.x), y_.cell<Wraps>(point.y), point.layer);
    }

    SLUICE_KERNEL float distance_squared(Point const& a, Point const& b) const {
      float const dx = x_.separation<Wraps>(a.x, b.x);
      float const dy = y_.separation<Wraps>(a.y, b.y);
      return dx * dx + dy * dy;
    }

    /// Calls `visit(place, points[place])` once for each point at most `Rings` cells from `centre`, by row, column and
    /// place, and for some other points too. `starts` gives each tile's first place, and then the number of points.
    template <Index Rings, class Visit>
    SLUICE_KERNEL void for_each_near(Point const& centre, Index const* starts, Point const* points, Visit visit) const {
      std::uint32_t const column = x_.cell<Wraps>(centre.x);
      std::uint32_t const row = y_.cell<Wraps>(centre.y);
      if constexpr (Wraps) {
        // Across the seam two cells may share a tile, so each point is taken only for its own cell.
        y_.for_each_cell(row, Rings, [&](std::uint32_t near_row) {
          x_.for_each_cell(column, Rings, [&](std::uint32_t near_column) {
            Index const near = tile(near_column, near_row, centre.layer);
            for (Index place = starts[near]; place < starts[near + 1]; ++place) {
              Point const point = points[place];
              if (x_.cell<true>(point.x) == near_column && y_.cell<true>(point.y) == near_row) visit(place, point);
            }
          });
        });
      } else {
        for (Index step = -Rings; step <= Rings; ++step) {
          Index first = tile(column - Rings, row + step, centre.layer);
          // A second round only where the stretch runs off the end of the table.
          for (Index left = 2 * Rings + 1; left > 0; first = 0) {
            Index const stretch = min(left, count() - first);
            Index const end = starts[first + stretch];
            for (Index place = starts[first]; place < end; ++place) visit(place, points[place]);
            left -= stretch;
          }
        }
      }
    }

   private:
    SLUICE_KERNEL std::uint32_t last() const { return UINT32_MAX >> shift_; }

    SLUICE_KERNEL Index tile(std::uint32_t column, std::uint32_t row, std::int32_t layer) const {
      std::uint32_t const hash = row * 0x9e3779b9U + static_cast<std::uint32_t>(layer) * 0x6a09e667U;
      return static_cast<Index>(((hash >> shift_) + column) & last());
    }

    Axis x_;
    Axis y_;
    int shift_;
  };
}  // namespace sluice::clue
