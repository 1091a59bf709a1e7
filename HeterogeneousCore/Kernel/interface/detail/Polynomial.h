#pragma once

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::detail {
  /// By Horner's rule. The constant term comes first.
  template <class T, class... Higher>
  SLUICE_KERNEL constexpr T polynomial(T x, T lowest, Higher... higher) {
    if constexpr (sizeof...(higher) == 0) {
      return lowest;
    } else {
      return lowest + x * polynomial(x, higher...);
    }
  }
}  // namespace sluice::detail
