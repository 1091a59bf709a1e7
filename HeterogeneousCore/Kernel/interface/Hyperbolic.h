#pragma once

#include "HeterogeneousCore/Kernel/interface/Exponential.h"

// Like those of Exponential.h they give the same bits everywhere, and work a float out as a double.

namespace sluice {
  namespace detail {
    SLUICE_KERNEL double expm1_of(double x) {
      if (x == 0) return x;
      if (!(abs(x) < 36)) return exp_of(x) - 1;
      auto const [fraction, exponent] = scaled_exp(x);
      double const power = power_of_two(exponent);
      return fraction * power + (power - 1);
    }

    /// It overflows later than `exp` does.
    SLUICE_KERNEL double half_exp(double size) {
      if (!(size < 750)) return size * infinity;
      auto const [fraction, exponent] = scaled_exp(size);
      return Scaled{fraction, exponent - 1}.value();
    }

    SLUICE_KERNEL double sinh_of(double x) {
      if (!(abs(x) < 20)) return copysign(half_exp(abs(x)), x);
      double const grown = expm1_of(abs(x));
      return copysign((grown + grown / (grown + 1)) / 2, x);
    }

    SLUICE_KERNEL double cosh_of(double x) {
      double const half = half_exp(abs(x));
      return half + 0.25 / half;
    }

    SLUICE_KERNEL double tanh_of(double x) {
      double const grown = expm1_of(2 * min(abs(x), 20.0));
      return copysign(grown / (grown + 2), x);
    }
  }  // namespace detail

  /// `exp(x) - 1`, which keeps its digits for a small `x`.
  template <std::floating_point T>
  SLUICE_KERNEL T expm1(T x) {
    return static_cast<T>(detail::expm1_of(x));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T sinh(T x) {
    return static_cast<T>(detail::sinh_of(x));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T cosh(T x) {
    return static_cast<T>(detail::cosh_of(x));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T tanh(T x) {
    return static_cast<T>(detail::tanh_of(x));
  }
}  // namespace sluice
