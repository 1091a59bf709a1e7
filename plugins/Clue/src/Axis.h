#pragma once

#include <cstdint>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice::clue {
  /// How the differences of one coordinate count.
  template <class Real>
  struct Dimension {
    Real scale = 1;
    Real period = 0;  ///< 0 if it does not wrap.
  };

  /// Cuts one coordinate into cells, such that hits within `reach` of each other are in the same or adjacent cells.
  /// Cell numbers wrap around at 2^32, so no range is too wide.
  template <class Real>
  class Axis {
   public:
    SLUICE_KERNEL Axis(double reach, Dimension<Real> dimension) {
      double const period = dimension.period;
      // The margins cover the rounding of distances, whose error grows with the period.
      double const width = reach * 1.001 / dimension.scale + period * (is_wide ? 0x1p-40 : 0x1p-20);
      cells_ = period > 0 ? max(1, static_cast<Index>(period / width)) : 0;
      cells_per_unit_ = period > 0 ? cells_ / period : is_wide ? leading_bits<12>(1 / width) : 1 / width;
    }

    SLUICE_KERNEL bool wraps() const { return cells_ > 0; }

    /// Whether `value` is finite, and not so far out that neighbouring numbers lie many cells apart.
    SLUICE_KERNEL bool is_near(Real value) const { return abs(value * cells_per_unit_) < far; }

    /// The `cell` of a value that `is_near`, on an axis that does not wrap. It has no branch.
    SLUICE_KERNEL std::uint32_t near_cell(Real value) const {
      if constexpr (!is_wide) return static_cast<Index>(value * cells_per_unit_ + far);
      // Both products are exact, whereas a single one may be off by whole cells.
      double const high = leading_bits<41>(value);
      double const whole = floor(high * cells_per_unit_);
      double const rest = floor((high * cells_per_unit_ - whole) + (value - high) * cells_per_unit_);
      return static_cast<std::uint32_t>(static_cast<std::int64_t>(whole) + static_cast<std::int64_t>(rest));
    }

    /// If it wraps, `value` lies within one period of 0.
    template <bool MayWrap>
    SLUICE_KERNEL std::uint32_t cell(Real value) const {
      if (MayWrap && wraps()) return wrapped(wrapped(static_cast<std::uint32_t>(value * cells_per_unit_ + cells_)));
      if (is_near(value)) [[likely]]
        return near_cell(value);
      // Out here numbers lie many cells apart, so only equal ones are neighbours, and any scattering will do.
      auto const bits = bit_cast<std::conditional_t<is_wide, std::uint64_t, std::uint32_t>>(value);
      return static_cast<std::uint32_t>((is_wide ? bits ^ bits >> 31 : bits) * std::uint64_t{0x9e3779b97f4a7c15} >> 32);
    }

    /// Calls `visit` once with each cell at most `rings` from `centre`.
    template <class Visit>
    SLUICE_KERNEL void for_each_cell(std::uint32_t centre, Index rings, Visit visit) const {
      Index const count = wraps() ? min(2 * rings + 1, cells_) : 2 * rings + 1;
      for (Index step = 0; step < count; ++step) {
        visit(wraps() ? (centre + rings * static_cast<std::uint32_t>(cells_ - 1) + step) % cells_
                      : centre - rings + step);
      }
    }

    /// The same cells in the same order, as `visit(first, count)` for each run of them that does not cross the seam.
    template <class Visit>
    SLUICE_KERNEL void for_each_run(std::uint32_t centre, Index rings, Visit visit) const {
      std::uint32_t first =
          wraps() ? (centre + rings * static_cast<std::uint32_t>(cells_ - 1)) % cells_ : centre - rings;
      for (Index left = wraps() ? min(2 * rings + 1, cells_) : 2 * rings + 1; left > 0; first = 0) {
        Index const count = wraps() ? min(left, cells_ - static_cast<Index>(first)) : left;
        visit(first, count);
        left -= count;
      }
    }

   private:
    static constexpr bool is_wide = std::is_same_v<Real, double>;
    static constexpr double far = is_wide ? 0x1p62 : 0x1p30;  ///< In cells.

    /// Takes one period off a cell that is past the first. It is quicker than a remainder.
    SLUICE_KERNEL std::uint32_t wrapped(std::uint32_t cell) const { return min(cell, cell - cells_); }

    template <int Bits>
    SLUICE_KERNEL static double leading_bits(double value) {
      return bit_cast<double>(bit_cast<std::uint64_t>(value) >> (53 - Bits) << (53 - Bits));
    }

    double cells_per_unit_;
    Index cells_;  ///< In a period; 0 without one.
  };
}  // namespace sluice::clue
