#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "plugins/Clue/src/Settings.h"
#include "plugins/Clue/src/Tiles.h"

// Distances are compared by their measure: the square of a Euclidean one, and any other as it is.

namespace sluice::clue {
  template <class Real>
  SLUICE_KERNEL Real measure_of(Real distance, Metric metric) {
    return metric == Metric::euclidean ? distance * distance : distance;
  }

  template <class Real>
  SLUICE_KERNEL Real distance_of(Real measure, Metric metric) {
    return metric == Metric::euclidean ? sqrt(measure) : measure;
  }

  /// A signed integer of the same size.
  template <class T>
  using BitsOf = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

  /// Two words of 32 bits as one number, of which the second is the high half.
  SLUICE_KERNEL std::uint64_t pair_at(void const* words, std::ptrdiff_t pairs_before = 0) {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t pair;
    memcpy(&pair, static_cast<std::byte const*>(words) + pairs_before * std::ptrdiff_t{sizeof pair}, sizeof pair);
    return pair;
  }

  /// The size of the difference between two coordinates, which lie within one period of 0.
  template <class Real>
  SLUICE_KERNEL Real separation_across_seam(Real a, Real b, Real period) {
    Real const apart = abs(a - b);
    // A mask, since the compiler would not vectorise a subtraction under a condition.
    Real const within = apart - bit_cast<Real>(bit_cast<BitsOf<Real>>(period) & -BitsOf<Real>{apart >= period});
    return min(within, period - within);
  }

  /// All coordinates of the hits, one dimension after the other, each with room for a strip's overhang.
  /// A plain space has none.
  template <class Real>
  struct Coordinates {
    SLUICE_KERNEL Coordinates(View<Real const> all, View<Dimension<Real> const> described)
        : cells(all.data()),
          dimensions(described.data()),
          count(described.capacity()),
          stride(count == 0 ? 0 : all.capacity() / count) {}

    SLUICE_KERNEL Real const* along(Index dimension) const { return cells + std::ptrdiff_t{dimension} * stride; }

    Real const* cells;
    Dimension<Real> const* dimensions;
    Index count;
    Index stride;
  };

  /// A strip's points, laid out for vector instructions, and their distances to any other.
  template <class Space, class Strip>
  class PointStrip {
   public:
    using Real = typename Space::Real;
    using Point = typename Space::Point;

    SLUICE_KERNEL PointStrip(Strip strip, Point const* points, Coordinates<Real> const& sorted, Metric metric)
        : sorted_(sorted), first_(strip.first()), metric_(metric) {
      if constexpr (sizeof(Point) == 16 && Strip::width > 1) {
        if (strip.size() == Strip::width) {
          transpose(points + strip.first());
          return;
        }
      }
      spread(strip, layer, [&](Index place) { return points[place].layer; });
      spread(strip, weight, [&](Index place) { return points[place].weight; });
      if constexpr (Space::is_plain) {
        spread(strip, x_, [&](Index place) { return points[place].at[0]; });
        spread(strip, y_, [&](Index place) { return points[place].at[1]; });
        if constexpr (Space::axes == 3) spread(strip, z_, [&](Index place) { return points[place].at[2]; });
      }
    }

    /// Calls `use(slot, measure)` for all slots.
    template <class Use>
    SLUICE_KERNEL void measure_to(Index place, Point const& other, Use use) const {
      if constexpr (Space::is_plain) {
        Strip::for_each_slot([&](Index slot) {
          Real const dx = x_[slot] - other.at[0];
          Real const dy = y_[slot] - other.at[1];
          Real const dz = z_[slot] - other.at[Space::axes - 1];
          use(slot, Space::axes == 3 ? dx * dx + dy * dy + dz * dz : dx * dx + dy * dy);
        });
      } else {
        Real measures[Strip::width] = {};
        for (Index dimension = 0; dimension < sorted_.count; ++dimension) add_dimension(dimension, place, measures);
        Strip::for_each_slot([&](Index slot) { use(slot, measures[slot]); });
      }
    }

    std::int32_t layer[Strip::width] = {};
    float weight[Strip::width] = {};

   private:
    /// By masks, so that each vector is stored whole: loading one that was stored in parts stalls the CPU.
    template <class T, class Read>
    SLUICE_KERNEL static void spread(Strip strip, T* slots, Read read) {
      BitsOf<T> bits[Strip::width] = {};
      for (Index source = 0; source < Strip::width; ++source) {
        auto const value = bit_cast<BitsOf<T>>(read(strip[source]));
        Strip::for_each_slot([&](Index slot) { bits[slot] |= value & -BitsOf<T>{slot == source}; });
      }
      Strip::for_each_slot([&](Index slot) { slots[slot] = bit_cast<T>(bits[slot]); });
    }

    /// Quicker for points of four words. They are read in pairs, since a loop that skips a word is not vectorised
    /// whole.
    SLUICE_KERNEL void transpose(Point const* points) {
      Strip::for_each_slot([&](Index slot) {
        auto const place = pair_at(points + slot);
        auto const rest = pair_at(points + slot, 1);
        x_[slot] = bit_cast<float>(static_cast<std::uint32_t>(place));
        y_[slot] = bit_cast<float>(static_cast<std::uint32_t>(place >> 32));
        layer[slot] = static_cast<std::int32_t>(rest);
        weight[slot] = bit_cast<float>(static_cast<std::uint32_t>(rest >> 32));
      });
    }

    SLUICE_KERNEL void add_dimension(Index dimension, Index place, Real* measures) const {
      Dimension<Real> const along = sorted_.dimensions[dimension];
      Real const* const own = sorted_.along(dimension) + first_;
      Real const other = sorted_.along(dimension)[place];
      Real apart[Strip::width];
      if (along.period > 0) {
        Strip::for_each_slot(
            [&](Index slot) { apart[slot] = separation_across_seam(own[slot], other, along.period) * along.scale; });
      } else {
        Strip::for_each_slot([&](Index slot) { apart[slot] = abs(own[slot] - other) * along.scale; });
      }
      if (metric_ == Metric::euclidean) {
        Strip::for_each_slot([&](Index slot) { measures[slot] += apart[slot] * apart[slot]; });
      } else if (metric_ == Metric::manhattan) {
        Strip::for_each_slot([&](Index slot) { measures[slot] += apart[slot]; });
      } else {
        Strip::for_each_slot([&](Index slot) { measures[slot] = max(measures[slot], apart[slot]); });
      }
    }

    Real x_[Strip::width] = {};
    Real y_[Strip::width] = {};
    Real z_[Strip::width] = {};
    Coordinates<Real> sorted_;
    Index first_;
    Metric metric_;
  };
}  // namespace sluice::clue
