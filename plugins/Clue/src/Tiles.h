#pragma once

#include <bit>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Strip.h"
#include "HeterogeneousCore/Kernel/interface/View.h"
#include "plugins/Clue/src/Axis.h"

namespace sluice::clue {
  /// One load brings all that a neighbour search needs of a hit.
  struct alignas(16) Point {
    float x;
    float y;
    std::int32_t layer;
    float weight;
  };

  /// The hits in the order of their tiles.
  struct SortedHits {
    Index const* starts;  ///< Each tile's first place, and then the number of hits.
    Point const* points;
  };

  /// A strip's points, laid out for vector instructions.
  struct PointStrip {
    SLUICE_KERNEL PointStrip(Strip strip, Point const* points) {
      // Masks, so that each vector is stored whole: loading one that was stored in parts stalls the CPU.
      std::int32_t x_bits[Strip::width] = {};
      std::int32_t y_bits[Strip::width] = {};
      std::int32_t weight_bits[Strip::width] = {};
      for (Index source = 0; source < Strip::width; ++source) {
        Point const& point = points[strip[source]];
        Strip::for_each_slot([&](Index slot) {
          Index const mask = -(slot == source);
          x_bits[slot] |= bit_cast<std::int32_t>(point.x) & mask;
          y_bits[slot] |= bit_cast<std::int32_t>(point.y) & mask;
          layer[slot] |= point.layer & mask;
          weight_bits[slot] |= bit_cast<std::int32_t>(point.weight) & mask;
        });
      }
      Strip::for_each_slot([&](Index slot) {
        x[slot] = bit_cast<float>(x_bits[slot]);
        y[slot] = bit_cast<float>(y_bits[slot]);
        weight[slot] = bit_cast<float>(weight_bits[slot]);
      });
    }

    float x[Strip::width] = {};
    float y[Strip::width] = {};
    std::int32_t layer[Strip::width] = {};
    float weight[Strip::width] = {};
  };

  /// Endless cells on every layer. A cell is one unit wide and two high, since a search costs by the row.
  struct Grid {
    Grid(double unit, float period_x, float period_y) : x(unit, period_x), y(2 * unit, period_y) {}

    Axis x;
    Axis y;
  };

  /// A power of two.
  inline Index tiles_for(Index hits) {
    constexpr int fewest_bits = 6;
    constexpr int most_bits = 30;
    return 1 << min(max(static_cast<int>(std::bit_width(static_cast<std::uint32_t>(hits))), fewest_bits), most_bits);
  }

  /// A grid, folded into a table of tiles whose size follows the number of hits.
  ///
  /// A step in column or row is a fixed step in the table, which wraps around. So the neighbours in a row are
  /// one stretch of the sorted hits. A tile may also hold hits from far away, which the distance then rules out.
  /// `Wraps` says whether an axis has a period.
  template <bool Wraps>
  class Tiles {
   public:
    /// `starts` has a cell for each tile, and one more.
    SLUICE_KERNEL Tiles(Grid const& grid, View<Index const> starts)
        : x_(grid.x),
          y_(grid.y),
          last_(starts.capacity() - 2),
          // The golden ratio's share of the table spreads rows evenly.
          row_step_(share_of_table(0x9e3779b9U) | 1) {}

    SLUICE_KERNEL Index count() const { return static_cast<Index>(last_ + 1); }

    SLUICE_KERNEL Point reduced(Point const& point) const {
      return Wraps ? Point{x_.reduced(point.x), y_.reduced(point.y), point.layer, point.weight} : point;
    }

    SLUICE_KERNEL Index tile(Point const& point) const {
      return tile(x_.cell<Wraps>(point.x), y_.cell<Wraps>(point.y), point.layer);
    }

    SLUICE_KERNEL float distance_squared(PointStrip const& own, Index slot, Point const& other) const {
      float const dx = x_.separation<Wraps>(own.x[slot], other.x);
      float const dy = y_.separation<Wraps>(own.y[slot], other.y);
      return dx * dx + dy * dy;
    }

    /// Calls `search` with the strip, or else with each of its hits alone if they cannot share a `for_each_near`.
    template <class Search>
    SLUICE_KERNEL void share_searches(Strip strip, SortedHits const& hits, Search search) const {
      // Adjacent rows' stretches start over a fifth of the table apart, and must not meet.
      if (strip.size() == 1 ||
          (!Wraps && tile(hits.points[strip.last()]) - tile(hits.points[strip.first()]) <= count() / 8)) {
        return search(strip);
      }
      for (Index place = strip.first(); place <= strip.last(); ++place) search(Strip(place, 1));
    }

    /// Calls `visit(place, point)` once for each hit within `Units` (1 or 2) of any hit of the strip, and for some
    /// others. The hits near any one of them come by row, column and place, whatever else is in the strip.
    template <Index Units, class Visit>
    SLUICE_KERNEL void for_each_near(Strip strip, SortedHits const& hits, Visit visit) const {
      Point const centre = hits.points[strip.first()];
      if constexpr (Wraps) {
        // Across the seam two cells may share a tile, so each hit is taken only for its own cell.
        y_.for_each_cell(y_.cell<true>(centre.y), 1, [&](std::uint32_t row) {
          x_.for_each_cell(x_.cell<true>(centre.x), Units, [&](std::uint32_t column) {
            visit_tiles(hits, tile(column, row, centre.layer), 1, [&](Index place, Point const& point) {
              if (x_.cell<true>(point.x) == column && y_.cell<true>(point.y) == row) visit(place, point);
            });
          });
        });
      } else {
        Index const lowest = tile(centre);
        Index const highest = strip.size() == 1 ? lowest : tile(hits.points[strip.last()]);
        for (Index row = -1; row <= 1; ++row) {
          auto const first = static_cast<Index>((lowest - Units + row * row_step_) & last_);
          visit_tiles(hits, first, highest - lowest + 2 * Units + 1, visit);
        }
      }
    }

   private:
    /// The place that lies `share` / 2^32 of the way through the table.
    SLUICE_KERNEL std::uint32_t share_of_table(std::uint32_t share) const {
      return static_cast<std::uint32_t>(std::uint64_t{share} * (last_ + 1) >> 32);
    }

    SLUICE_KERNEL Index tile(std::uint32_t column, std::uint32_t row, std::int32_t layer) const {
      // The high bits of a product, since layers may be packed identifiers that differ only in theirs.
      std::uint32_t const layer_start = share_of_table(static_cast<std::uint32_t>(layer) * 0x6a09e667U);
      return static_cast<Index>((column + row * row_step_ + layer_start) & last_);
    }

    template <class Visit>
    SLUICE_KERNEL void visit_tiles(SortedHits const& hits, Index first, Index tiles, Visit visit) const {
      // A second round only where the stretch runs off the end of the table.
      for (; tiles > 0; first = 0) {
        Index const stretch = min(tiles, count() - first);
        Index const end = hits.starts[first + stretch];
        for (Index place = hits.starts[first]; place < end; ++place) visit(place, Point(hits.points[place]));
        tiles -= stretch;
      }
    }

    Axis x_;
    Axis y_;
    std::uint32_t last_;
    std::uint32_t row_step_;
  };
}  // namespace sluice::clue
