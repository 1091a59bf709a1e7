#pragma once

#include <cmath>
#include <concepts>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice {
  /// Rising order. Among floats, -0 equals 0, and all NaNs are equal and last.
  struct Less {
    template <class T>
    SLUICE_KERNEL bool operator()(T const& a, T const& b) const {
      if constexpr (std::floating_point<T>) {
        return a < b || (std::isnan(b) && !std::isnan(a));
      } else {
        return a < b;
      }
    }
  };

  /// Falling order. NaNs are last here too.
  struct Greater {
    template <class T>
    SLUICE_KERNEL bool operator()(T const& a, T const& b) const {
      if constexpr (std::floating_point<T>) {
        return Less{}(-a, -b);
      } else {
        return b < a;
      }
    }
  };
}  // namespace sluice
