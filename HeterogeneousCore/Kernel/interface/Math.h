#pragma once

#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>
#include <type_traits>

#include "HeterogeneousCore/Kernel/interface/Index.h"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "fast-math changes the results of kernels; compile this file without it, as sluice_compile_options does"
#endif
#if defined(SLUICE_SAME_BITS) && (defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__))
#error "fused multiply-add changes the results of kernels; remove -mfma and -mavx512f from this file's flags"
#endif

// Functions that give the same bits on the host and on the device. Each keeps the type of its argument.

namespace sluice {
  /// The first argument on a tie, or if either is NaN.
  template <class T>
  SLUICE_KERNEL constexpr T min(T a, T b) {
    return b < a ? b : a;
  }

  /// The first argument on a tie, or if either is NaN.
  template <class T>
  SLUICE_KERNEL constexpr T max(T a, T b) {
    return a < b ? b : a;
  }

  template <class T>
    requires std::is_signed_v<T>
  SLUICE_KERNEL T abs(T x) {
    if constexpr (std::floating_point<T>) {
      return std::fabs(x);
    } else {
      return x < 0 ? static_cast<T>(-x) : x;
    }
  }

  template <std::floating_point T>
  SLUICE_KERNEL T sqrt(T x) {
    return std::sqrt(x);
  }

  template <std::floating_point T>
  SLUICE_KERNEL T floor(T x) {
    return std::floor(x);
  }

  template <std::floating_point T>
  SLUICE_KERNEL T ceil(T x) {
    return std::ceil(x);
  }

  template <std::floating_point T>
  SLUICE_KERNEL T trunc(T x) {
    return std::trunc(x);
  }

  /// The nearest whole number; of two, the even one.
  template <std::floating_point T>
  SLUICE_KERNEL T rint(T x) {
    return std::rint(x);
  }

  /// The size of the first with the sign of the second.
  template <std::floating_point T>
  SLUICE_KERNEL T copysign(T size, T sign) {
    return std::copysign(size, sign);
  }

  /// The exact remainder of `x / y`, with the sign of `x`.
  template <std::floating_point T>
  SLUICE_KERNEL T fmod(T x, T y) {
    return SLUICE_DETAIL_FMOD(std::fmod)(x, y);
  }

  /// Rounds toward zero. A value beyond the range of `To` gives the nearest end, and NaN gives 0.
  template <std::integral To, std::floating_point From>
  SLUICE_KERNEL To saturating_cast(From x) {
    using Limits = std::numeric_limits<To>;
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    if (x > static_cast<From>(Limits::min())) return static_cast<To>(x);
    return x <= static_cast<From>(Limits::min()) ? Limits::min() : To{0};
  }

  template <class To, class From>
    requires(sizeof(To) == sizeof(From))
  SLUICE_KERNEL To bit_cast(From from) {
    To to;
#ifdef SLUICE_WATCHED
    __builtin_memcpy(&to, &from, sizeof(To));  // There the function is a real call.
#else
    memcpy(&to, &from, sizeof(To));
#endif
    return to;
  }

  /// `ceil(a / b)` for `a >= 0` and `b > 0`, without overflow.
  template <std::integral T>
  SLUICE_KERNEL constexpr T divide_up(T a, std::type_identity_t<T> b) {
    return a / b + (a % b != 0 ? 1 : 0);
  }
}  // namespace sluice

#if defined(SLUICE_WATCHED) && !defined(SLUICE_DEVICE_COMPILER) && !defined(SLUICE_JIT)
#include "HeterogeneousCore/Kernel/interface/detail/UnqualifiedMath.h"
#endif
