#pragma once

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice::detail {
  inline constexpr Index no_bin = -1;

  /// The greatest double that is not above `x`. It lies on the same side of any other double as `x` does, which the
  /// nearest double to a 64-bit integer may not.
  template <class T>
  SLUICE_KERNEL double rounded_down(T x) {
    auto const nearest = static_cast<double>(x);
    if constexpr (std::integral<T> && sizeof(T) == sizeof(double)) {
      if (nearest == static_cast<double>(std::numeric_limits<T>::max()) || static_cast<T>(nearest) > x) {
        return bit_cast<double>(bit_cast<std::int64_t>(nearest) + (nearest > 0 ? -1 : 1));
      }
    }
    return nearest;
  }

  /// A range that is cut into bins of equal width, each from its lower edge up to but without its upper one.
  struct UniformBins {
    /// It divides last, so that edges like 0.3 come out as they are written.
    template <class Whole>
    SLUICE_KERNEL double edge(Whole bin, Index bins) const {
      return bin == bins ? high : low + (high - low) * bin / bins;
    }

    SLUICE_KERNEL Index operator()(double x, Index bins) const {
      if (!(x >= low && x < high) || bins == 0) return no_bin;
      // This guess rounds, and the edges must hold exactly. It is off by more than one where edges coincide.
      Index bin = min(static_cast<Index>((x - low) * bins / (high - low)), bins - 1);
      while (x < edge(bin, bins)) --bin;
      while (x >= edge(bin + 1, bins)) ++bin;
      return bin;
    }

    /// Slot 0 is for values below the bins; the two behind them are for values above, and NaN.
    SLUICE_KERNEL Index slot_of(double x, Index bins) const {
      return x < high ? (*this)(x, bins) + 1 : x >= high ? bins + 1 : bins + 2;
    }

    double low;
    double high;
  };
}  // namespace sluice::detail
