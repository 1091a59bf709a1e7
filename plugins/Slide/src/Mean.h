#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice::slide {
  /// A sum of 64-bit integers, by their halves. Not every device has wider integers.
  struct SplitSum {
    template <std::integral T>
    constexpr SplitSum(T value) : high(static_cast<std::int64_t>(value) >> 32), low(static_cast<std::uint32_t>(value)) {
      if constexpr (std::is_unsigned_v<T>) high &= 0xffffffff;
    }

    constexpr SplitSum& operator+=(SplitSum more) {
      high += more.high;
      low += more.low;
      return *this;
    }
    friend constexpr SplitSum operator+(SplitSum sum, SplitSum more) { return sum += more; }

    std::int64_t high;
    std::int64_t low;
  };

  /// Holds the sum of up to 2^14 pixels.
  template <class T>
  using SumOf = std::conditional_t<
      std::floating_point<T>, double,
      std::conditional_t<sizeof(T) <= 2, std::int32_t, std::conditional_t<sizeof(T) == 4, std::int64_t, SplitSum>>>;

  /// For integers the nearest; of two, the higher.
  template <class T>
  SLUICE_KERNEL T mean_of(SumOf<T> sum, Index count) {
    if constexpr (std::floating_point<T>) {
      // Processors differ in the NaNs that they make.
      double const mean = sum / count;
      return mean <= 0 || mean > 0 ? static_cast<T>(mean) : std::numeric_limits<T>::quiet_NaN();
    } else if constexpr (sizeof(T) == 8) {
      std::int64_t const rest = (sum.high % count + count) % count;
      auto const upper = static_cast<std::uint64_t>((sum.high - rest) / count) << 32;
      return static_cast<T>(upper + static_cast<std::uint64_t>(((rest << 32) + sum.low + count / 2) / count));
    } else {
      auto const raised = sum + count / 2;
      return static_cast<T>(std::is_signed_v<T> && raised < 0 ? (raised - count + 1) / count : raised / count);
    }
  }
}  // namespace sluice::slide
