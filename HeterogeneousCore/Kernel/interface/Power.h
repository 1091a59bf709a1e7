#pragma once

#include "HeterogeneousCore/Kernel/interface/Exponential.h"

// Like those of Exponential.h they give the same bits everywhere, and work a float out as a double.

namespace sluice {
  namespace detail {
    /// A number with twice a double's digits.
    struct Extended {
      double high;
      double low;
    };

    /// Knuth's sum and Dekker's product lose nothing, and need no fused multiply-add.
    SLUICE_KERNEL Extended exact_sum(double a, double b) {
      double const sum = a + b;
      double const from_b = sum - a;
      return {sum, (a - (sum - from_b)) + (b - from_b)};
    }

    SLUICE_KERNEL Extended exact_product(double a, double b) {
      constexpr double splitter = 0x1p27 + 1;
      double const a_high = a * splitter - (a * splitter - a);
      double const b_high = b * splitter - (b * splitter - b);
      double const a_low = a - a_high;
      double const b_low = b - b_high;
      return {a * b, (((a_high * b_high - a * b) + a_high * b_low) + a_low * b_high) + a_low * b_low};
    }

    SLUICE_KERNEL Extended times(Extended a, Extended b) {
      auto const product = exact_product(a.high, b.high);
      return exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
    }

    SLUICE_KERNEL Extended plus(Extended a, Extended b) {
      auto const sum = exact_sum(a.high, b.high);
      return exact_sum(sum.high, sum.low + (a.low + b.low));
    }

    /// For a positive, finite `x`. The series is that of `log_of`, with its first three terms in full.
    SLUICE_KERNEL Extended extended_log(double x) {
      auto const [f, octaves] = around_one(x);
      auto const divisor = exact_sum(2, f);
      double const rough = f / divisor.high;
      auto const back = exact_product(rough, divisor.high);
      Extended const t{rough, (((f - back.high) - back.low) - rough * divisor.low) / divisor.high};
      auto const square = times(t, t);
      double const tail = polynomial(square.high, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19,
                                     2.0 / 21, 2.0 / 23, 2.0 / 25);
      Extended const two_thirds{0x1.5555555555555p-1, 0x1.5555555555555p-55};
      Extended const two_fifths{0x1.999999999999ap-2, -0x1.999999999999ap-56};
      auto const inner = plus(two_thirds, times(square, plus(two_fifths, {square.high * tail, 0})));
      return plus(exact_sum(octaves * log_two_high, octaves * log_two_low),
                  times(t, plus({2, 0}, times(square, inner))));
    }

    /// In another base, of which `factor` is one over the natural logarithm.
    SLUICE_KERNEL double scaled_log(double x, Extended factor) {
      return x > 0 && x < infinity ? times(extended_log(x), factor).high : log_of(x);
    }

    /// For an `x` that is not negative. A float's result does not need the logarithm's further digits.
    template <bool Precise>
    SLUICE_KERNEL double power_of_size(double x, double y) {
      if (x == 1 || y == 0) return 1;
      if (!Precise || !(x > 0 && x < infinity)) return exp_of(y * log_of(x));
      auto const logarithm = extended_log(x);
      if (!(abs(y * logarithm.high) < 750)) return exp_of(y * logarithm.high);
      auto const [high, low] = times(logarithm, {y, 0});
      return scaled_exp(high, low).value();
    }

    /// A whole power by multiplying, so that one which a double holds is exact.
    SLUICE_KERNEL double whole_power(double x, int count) {
      Extended result{1, 0};
      for (Extended factor{x, 0}; count != 0; count /= 2) {
        if (count % 2 != 0) result = times(result, factor);
        if (count > 1) factor = times(factor, factor);
      }
      return result.high;
    }

    template <bool Precise>
    SLUICE_KERNEL double power_of(double x, double y) {
      bool const is_whole = floor(y) == y;
      if (x < 0 && x > -infinity && !is_whole) return not_a_number;
      if (is_whole && y > 0 && y <= 32 && abs(x) > 0x1p-28 && abs(x) < 0x1p28) {
        return whole_power(x, static_cast<int>(y));
      }
      double const size = power_of_size<Precise>(abs(x), y);
      return is_whole && floor(y / 2) != y / 2 ? copysign(size, x) : size;
    }

    SLUICE_KERNEL double hypot_of(double a, double b) {
      if (abs(a) == infinity || abs(b) == infinity) return infinity;
      double const larger = max(abs(a), abs(b));
      double const scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-400 ? 0x1p600 : 1;
      return sqrt((a * scale) * (a * scale) + (b * scale) * (b * scale)) * (1 / scale);
    }
  }  // namespace detail

  template <std::floating_point T>
  SLUICE_KERNEL T pow(T x, std::type_identity_t<T> y) {
    return static_cast<T>(detail::power_of < sizeof(T) == sizeof(double) > (x, y));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T log2(T x) {
    return static_cast<T>(detail::scaled_log(x, {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56}));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T log10(T x) {
    return static_cast<T>(detail::scaled_log(x, {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57}));
  }

  /// `sqrt(a * a + b * b)`, which overflows only if the result does.
  template <std::floating_point T>
  SLUICE_KERNEL T hypot(T a, T b) {
    return static_cast<T>(detail::hypot_of(a, b));
  }
}  // namespace sluice
