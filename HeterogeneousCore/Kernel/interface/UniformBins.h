#pragma once

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice::detail {
  inline constexpr Index no_bin = -1;

  /// A range that is cut into bins of equal width, each from its lower edge up to but without its upper one.
  struct UniformBins {
    /// It divides last, so that edges like 0.3 come out as they are written.
    SLUICE_KERNEL double edge(Index bin, Index bins) const {
      return bin == bins ? high : low + (high - low) * bin / bins;
    }

    SLUICE_KERNEL Index operator()(double x, Index bins) const {
      if (!(x >= low && x < high) || bins == 0) return no_bin;
      // This rounds, and the edges must hold exactly.
      Index const bin = min(static_cast<Index>((x - low) * bins / (high - low)), bins - 1);
      return x < edge(bin, bins) ? bin - 1 : x < edge(bin + 1, bins) ? bin : bin + 1;
    }

    double low;
    double high;
  };
}  // namespace sluice::detail
