#pragma once

#include "HeterogeneousCore/Jit/src/embedded/KernelMath.h"

// The operations of expressions, where NumPy's meaning is not that of C++. None has undefined behaviour.

#ifdef SLUICE_DEVICE_COMPILER
#define SLUICE_NOT_INLINED __attribute__((noinline))
#else
#define SLUICE_NOT_INLINED __attribute__((noinline, flatten))
#endif

namespace sluice::arithmetic {
  /// Integers wrap in this type, which C++ does not promote.
  template <class T>
  using Wrapping =
      std::conditional_t<std::floating_point<T>, T, std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>;

  template <class T>
  SLUICE_KERNEL T add(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  }

  template <class T>
  SLUICE_KERNEL T subtract(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
  }

  template <class T>
  SLUICE_KERNEL T multiply(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  }

  template <class T>
  SLUICE_KERNEL T negate(T a) {
    return static_cast<T>(-static_cast<Wrapping<T>>(a));
  }

  template <class T>
  SLUICE_KERNEL bool is_negative(T a) {
    if constexpr (std::is_signed_v<T>) {
      return a < 0;
    } else {
      return false;
    }
  }

  /// Processors differ in the sign and the payload of the NaNs that they make. Setting all bits is the cheapest cure.
  template <class T>
  SLUICE_KERNEL T canonical(T a) {
    if constexpr (std::floating_point<T>) {
      using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
      auto const bits = bit_cast<Bits>(a);
#ifdef __clang__
      // LLVM takes any NaN for as good as another, and would reduce `isnan(sqrt(x)) ? NaN : sqrt(x)` to the root.
      bool const is_nan = (bits & (~Bits{0} >> 1)) > bit_cast<Bits>(std::numeric_limits<T>::infinity());
#else
      bool const is_nan = std::isnan(a);
#endif
      return bit_cast<T>(bits | (is_nan ? ~Bits{0} : 0));
    } else {
      return a;
    }
  }

  template <std::floating_point T>
  SLUICE_KERNEL T with_sign_of(T size, T sign) {
    return copysign(size, std::isnan(sign) ? T{1} : sign);
  }

  /// From -π to π.
  template <std::floating_point T>
  SLUICE_KERNEL T delta_phi(T a, T b) {
    constexpr double turn = 4 * detail::right_angle;
    double const apart = double{a} - double{b};
    return static_cast<T>(apart - turn * rint(apart * (1 / turn)));
  }

  template <class T>
  SLUICE_KERNEL T absolute(T a) {
    if constexpr (std::floating_point<T>) {
      return abs(a);
    } else {
      return is_negative(a) ? negate(a) : a;
    }
  }

  template <class T>
  SLUICE_KERNEL T sign(T a) {
    return is_negative(a) ? static_cast<T>(-1) : a > 0 ? T{1} : a == 0 ? T{0} : a;
  }

  /// This and the next give NaN if either is.
  template <class T>
  SLUICE_KERNEL T minimum(T a, T b) {
    return a < b || std::isnan(static_cast<double>(a)) ? a : b;
  }

  template <class T>
  SLUICE_KERNEL T maximum(T a, T b) {
    return a > b || std::isnan(static_cast<double>(a)) ? a : b;
  }

  template <class T>
  struct Division {
    T quotient;   ///< Rounded down.
    T remainder;  ///< With the sign of the divisor.
  };

  /// The caller reports a divisor of 0.
  template <std::integral T>
  SLUICE_KERNEL Division<T> divide(T a, T b) {
    if (b == 0) return {0, 0};
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return {negate(a), 0};
    Division<T> const toward_zero{static_cast<T>(a / b), static_cast<T>(a % b)};
    if (toward_zero.remainder == 0 || is_negative(a) == is_negative(b)) return toward_zero;
    return {static_cast<T>(toward_zero.quotient - 1), static_cast<T>(toward_zero.remainder + b)};
  }

  template <std::floating_point T>
  SLUICE_KERNEL Division<T> divide(T a, T b) {
    T const rest = fmod(a, b);
    if (b == 0) return {a / b, rest};
    bool const steps_down = rest != 0 && (rest < 0) != (b < 0);
    // It is a whole number but for rounding.
    T const near = (a - rest) / b - (steps_down ? 1 : 0);
    T const whole = floor(near) + (near - floor(near) > T{0.5} ? 1 : 0);
    return {near == 0 ? copysign(T{0}, a / b) : whole, rest == 0 ? copysign(T{0}, b) : steps_down ? rest + b : rest};
  }

  /// The caller reports a negative exponent.
  template <std::integral T>
  SLUICE_KERNEL T power(T base, T exponent) {
    T result = 1;
    for (; exponent > 0; exponent /= 2, base = multiply(base, base)) {
      if (exponent % 2 != 0) result = multiply(result, base);
    }
    return result;
  }

  template <std::floating_point T>
  SLUICE_KERNEL T power(T base, T exponent) {
    return pow(base, exponent);
  }

  template <std::integral T>
  SLUICE_KERNEL bool shifts_all_out(T places) {
    return static_cast<std::uint64_t>(places) >= 8 * sizeof(T);
  }

  template <std::integral T>
  SLUICE_KERNEL T shift_left(T a, T places) {
    return shifts_all_out(places) ? T{0} : static_cast<T>(static_cast<Wrapping<T>>(a) << places);
  }

  template <std::integral T>
  SLUICE_KERNEL T shift_right(T a, T places) {
    return static_cast<T>(shifts_all_out(places) ? (is_negative(a) ? -1 : 0) : a >> places);
  }

  /// -1, 0 or 1, exactly, for integers that no one type holds.
  template <std::integral A, std::integral B>
  SLUICE_KERNEL int order(A a, B b) {
    if (is_negative(a) != is_negative(b)) return is_negative(a) ? -1 : 1;
    auto const left = static_cast<std::uint64_t>(a);  // NOLINT(bugprone-signed-char-misuse): it is a number
    auto const right = static_cast<std::uint64_t>(b);
    return left < right ? -1 : left > right ? 1 : 0;
  }

  template <class To, class From>
  SLUICE_KERNEL To convert(From a) {
    if constexpr (std::floating_point<From> && std::integral<To> && !std::is_same_v<To, bool>) {
      return saturating_cast<To>(a);
    } else {
      return static_cast<To>(a);
    }
  }

  template <std::integral To, class From>
  SLUICE_KERNEL bool holds_exactly(From a) {
    if constexpr (std::floating_point<From>) {
      // One more than the largest is a power of two, which a double holds.
      double const past = static_cast<double>(std::numeric_limits<To>::max()) + 1;
      return floor(a) == a && a >= static_cast<double>(std::numeric_limits<To>::min()) && a < past;
    } else {
      return order(static_cast<To>(a), a) == 0;
    }
  }
}  // namespace sluice::arithmetic
