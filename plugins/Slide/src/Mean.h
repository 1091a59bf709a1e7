#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice::slide {
  __extension__ using WidestSum = __int128;

  /// Holds the sum of up to 2^14 pixels.
  template <class T>
  using SumOf = std::conditional_t<
      std::floating_point<T>, double,
      std::conditional_t<sizeof(T) <= 2, std::int32_t, std::conditional_t<sizeof(T) == 4, std::int64_t, WidestSum>>>;

  /// For integers the nearest; of two, the higher.
  template <class T>
  SLUICE_KERNEL T mean_of(SumOf<T> sum, Index count) {
    if constexpr (std::floating_point<T>) {
      // Processors differ in the NaNs that they make.
      double const mean = sum / count;
      return mean <= 0 || mean > 0 ? static_cast<T>(mean) : std::numeric_limits<T>::quiet_NaN();
    } else {
      auto const raised = sum + count / 2;
      return static_cast<T>(std::is_signed_v<T> && raised < 0 ? (raised - count + 1) / count : raised / count);
    }
  }
}  // namespace sluice::slide
