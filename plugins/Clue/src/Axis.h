#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice::clue {
  /// Cuts one coordinate into cells, such that hits within `reach` of each other are in the same or adjacent cells.
  /// Cell numbers wrap around at 2^32, so no range is too wide.
  class Axis {
   public:
    /// A `period` of 0 means that the axis does not wrap.
    Axis(double reach, float period) : period_(period) {
      // The margins cover the rounding of float32 distances, whose error grows with the period.
      double const width = reach * 1.001 + period * 0x1p-20;
      cells_ = period > 0 ? max(1, static_cast<Index>(period / width)) : 0;
      cells_per_unit_ = period > 0 ? cells_ / static_cast<double>(period) : 1 / width;
    }

    SLUICE_KERNEL bool wraps() const { return cells_ > 0; }

    /// The same point within one period of 0. The other functions take such coordinates.
    SLUICE_KERNEL float reduced(float value) const { return wraps() ? fmod(value, period_) : value; }

    template <bool MayWrap>
    SLUICE_KERNEL std::uint32_t cell(float value) const {
      double const place = value * cells_per_unit_;
      if (MayWrap && wraps()) return saturating_cast<std::uint32_t>(place + cells_) % cells_;
      constexpr double far = 0x1p30;
      if (abs(place) < far) return static_cast<Index>(place + far);
      // Out here floats lie many cells apart, so only equal ones are neighbours, and any scattering will do.
      return static_cast<std::uint32_t>(bit_cast<std::uint32_t>(value) * std::uint64_t{0x9e3779b97f4a7c15} >> 32);
    }

    template <bool MayWrap>
    SLUICE_KERNEL float separation(float a, float b) const {
      if (!MayWrap || !wraps()) return a - b;
      float distance = abs(a - b);
      if (distance >= period_) distance -= period_;
      return min(distance, period_ - distance);
    }

    /// Calls `visit` once with each cell at most `rings` from `centre`.
    template <class Visit>
    SLUICE_KERNEL void for_each_cell(std::uint32_t centre, Index rings, Visit visit) const {
      Index const count = wraps() ? min(2 * rings + 1, cells_) : 2 * rings + 1;
      for (Index step = 0; step < count; ++step) {
        visit(wraps() ? (centre + rings * (cells_ - 1) + step) % cells_ : centre - rings + step);
      }
    }

   private:
    double cells_per_unit_;
    float period_;
    Index cells_;  ///< In a period; 0 without one.
  };
}  // namespace sluice::clue
