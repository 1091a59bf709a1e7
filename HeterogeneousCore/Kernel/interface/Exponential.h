#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/detail/Polynomial.h"

// The libraries' functions differ between host and device. These use only exactly rounded operations, and so give the
// same bits everywhere. A float is worked out as a double, and rounded once.

namespace sluice {
  namespace detail {
    inline constexpr double infinity = std::numeric_limits<double>::infinity();
    inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

    // The first has so few bits that its product with an exponent is exact.
    inline constexpr double log_two_high = 0x1.62e42fefa4p-1;
    inline constexpr double log_two_low = -0x1.8432a1b0e2634p-43;

    /// For an exponent from -1022 to 1023.
    SLUICE_KERNEL double power_of_two(int exponent) { return bit_cast<double>(std::int64_t{exponent + 1023} << 52); }

    /// `(1 + fraction) * 2^exponent`.
    struct Scaled {
      /// In two steps, since one power would not reach the ends of the range.
      SLUICE_KERNEL double value() const {
        return (1 + fraction) * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
      }

      double fraction;
      int exponent;
    };

    /// Of `x + rest`, for an `x` within 750 of 0 and a tiny `rest`.
    SLUICE_KERNEL Scaled scaled_exp(double x, double rest = 0) {
      double const octaves = floor(x * (1 / log_two_high) + 0.5);
      double const r = (x - octaves * log_two_high) - (octaves * log_two_low - rest);
      double const tail = polynomial(r, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
                                     1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800);
      return {r + r * r * tail, static_cast<int>(octaves)};
    }

    SLUICE_KERNEL double exp_of(double x) {
      if (!(abs(x) < 750)) return x > 0 ? infinity : x < 0 ? 0 : not_a_number;
      return scaled_exp(x).value();
    }

    /// A positive, finite number, with `1 + fraction` between the root of a half and that of 2.
    SLUICE_KERNEL Scaled around_one(double x) {
      constexpr std::int64_t root_of_half = 0x3fe6a09e667f3bcd;
      constexpr std::int64_t exponent_unit = std::int64_t{1} << 52;
      bool const is_denormal = x < 0x1p-1022;
      auto const bits = bit_cast<std::int64_t>(is_denormal ? x * 0x1p54 : x);
      std::int64_t const exponent = (bits - root_of_half) >> 52;
      return {bit_cast<double>(bits - exponent * exponent_unit) - 1,
              static_cast<int>(exponent) - (is_denormal ? 54 : 0)};
    }

    SLUICE_KERNEL double log_of(double x) {
      if (!(x > 0 && x < infinity)) return x == 0 ? -infinity : x > 0 ? infinity : not_a_number;
      auto const [f, octaves] = around_one(x);
      // log(1 + f) is 2 atanh(t), and 2t is f - tf, so the largest term has no rounding error.
      double const t = f / (2 + f);
      double const tail = polynomial(t * t, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17,
                                     2.0 / 19, 2.0 / 21);
      return octaves * log_two_high + (f - (t * (f - t * t * tail) - octaves * log_two_low));
    }

    SLUICE_KERNEL double log1p_of(double x) {
      double const sum = 1 + x;
      if (sum == 1) return x;
      // The second term restores what the sum has rounded away.
      return sum > 0 && sum < infinity ? log_of(sum) + (x - (sum - 1)) / sum : log_of(sum);
    }

    SLUICE_KERNEL double asinh_of(double x) {
      double const size = abs(x);
      double const result = size > 0x1p28 ? log_of(size) + (log_two_high + log_two_low)
                                          : log1p_of(size + size * size / (1 + sqrt(1 + size * size)));
      return copysign(result, x);
    }
  }  // namespace detail

  template <std::floating_point T>
  SLUICE_KERNEL T exp(T x) {
    return static_cast<T>(detail::exp_of(x));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T log(T x) {
    return static_cast<T>(detail::log_of(x));
  }

  /// `log(1 + x)`, which keeps its digits for a small `x`.
  template <std::floating_point T>
  SLUICE_KERNEL T log1p(T x) {
    return static_cast<T>(detail::log1p_of(x));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T asinh(T x) {
    return static_cast<T>(detail::asinh_of(x));
  }
}  // namespace sluice
