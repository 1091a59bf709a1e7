#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/detail/Polynomial.h"

// In radians. Like those of Exponential.h they give the same bits everywhere, and work a float out as a double.

namespace sluice {
  namespace detail {
    inline constexpr double right_angle = 0x1.921fb54442d18p+0;
    inline constexpr double right_angle_rest = 0x1.1a62633145c07p-54;

    /// An angle as a number of right angles, and a rest of at most half of one.
    struct ReducedAngle {
      std::uint64_t quarters;
      double rest;
    };

    /// 64 bits of the fraction of 2/π, from a place that counts 64 zeros before the point.
    SLUICE_KERNEL std::uint64_t bits_of_two_over_pi(int place) {
      static constexpr std::uint64_t words[] = {
          0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
          0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
          0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
          0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
      int const shift = place % 64;
      return words[place / 64] << shift | words[place / 64 + 1] >> 1 >> (63 - shift);
    }

    /// Payne and Hanek's method: the earlier bits of 2/π would only add whole turns, and the later ones nothing.
    SLUICE_KERNEL ReducedAngle reduce_large_angle(double x) {
      constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;
      auto const bits = bit_cast<std::uint64_t>(x);
      std::uint64_t const mantissa = hidden_bit | (bits & (hidden_bit - 1));
      int const place = static_cast<int>(bits >> 52) - 1075 + 62;
      // A whole turn is 2^128. It is kept in two words, since SYCL devices have no wider integers.
      std::uint64_t const middle = bits_of_two_over_pi(place + 64);
      std::uint64_t const carried = multiply_high(mantissa, bits_of_two_over_pi(place + 128));
      std::uint64_t const turn_low = mantissa * middle + carried;
      std::uint64_t const turn_high =
          mantissa * bits_of_two_over_pi(place) + multiply_high(mantissa, middle) + (turn_low < carried ? 1 : 0);
      std::uint64_t high = turn_high << 2 | turn_low >> 62;
      std::uint64_t low = turn_low << 2;
      bool const rounds_up = high >> 63 != 0;
      if (rounds_up) {
        high = ~high + (low == 0 ? 1 : 0);
        low = -low;
      }
      double const rest =
          static_cast<double>(high >> 11) * 0x1p-53 + static_cast<double>(high << 53 | low >> 11) * 0x1p-117;
      return {(turn_high >> 62) + (rounds_up ? 1 : 0), (rounds_up ? -rest : rest) * right_angle};
    }

    /// For an `x` that is not negative.
    SLUICE_KERNEL ReducedAngle reduce_angle(double x) {
      if (!(x <= std::numeric_limits<double>::max())) return {0, std::numeric_limits<double>::quiet_NaN()};
      if (x >= 0x1p20) return reduce_large_angle(x);
      // A right angle in three parts, of which two are so short that their products are exact.
      double const quarters = floor(x * (1 / right_angle) + 0.5);
      return {static_cast<std::uint64_t>(quarters),
              ((x - quarters * 0x1.921fb544p+0) - quarters * 0x1.0b4611a6p-34) - quarters * 0x1.3198a2e037073p-69};
    }

    SLUICE_KERNEL double sine_of(double r) {
      return r + r * (r * r) *
                     polynomial(r * r, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800,
                                1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000);
    }

    SLUICE_KERNEL double cosine_of(double r) {
      return polynomial(r * r, 1.0, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320, -1.0 / 3628800, 1.0 / 479001600,
                        -1.0 / 87178291200, 1.0 / 20922789888000);
    }

    /// The sine of an angle that is so many right angles larger. It has no branch, since angles come at random.
    SLUICE_KERNEL double turned_sine(std::uint64_t quarters, double sine, double cosine) {
      std::uint64_t const is_odd = 0 - quarters % 2;
      auto const size = (bit_cast<std::uint64_t>(sine) & ~is_odd) | (bit_cast<std::uint64_t>(cosine) & is_odd);
      return bit_cast<double>(size ^ (quarters & 2) << 62);
    }

    /// For a `ratio` from 0 to 1.
    SLUICE_KERNEL double arc_tangent_of(double ratio) {
      // From the nearest of three angles whose tangents are known.
      double const known = ratio < 0.3125 ? 0 : ratio < 0.75 ? 0.5 : 1;
      double const angle = known == 0.5 ? 0x1.dac670561bb4fp-2 : known * right_angle / 2;
      double const angle_rest = known == 0.5 ? 0x1.a2b7f222f65e2p-56 : known * right_angle_rest / 2;
      double const t = (ratio - known) / (1 + ratio * known);
      double const tail = polynomial(t * t, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9, -1.0 / 11, 1.0 / 13, -1.0 / 15,
                                     1.0 / 17, -1.0 / 19, 1.0 / 21, -1.0 / 23, 1.0 / 25, -1.0 / 27, 1.0 / 29);
      return angle + (t + (t * t * t * tail + angle_rest));
    }

    SLUICE_KERNEL double angle_of(double y, double x) {
      double const rise = abs(y);
      double const run = abs(x);
      if (!(rise >= 0 && run >= 0)) return std::numeric_limits<double>::quiet_NaN();
      bool const is_steep = rise > run;
      // Two zeros, or two infinities, have no ratio.
      double const ratio = rise == 0 ? 0 : rise == run ? 1 : is_steep ? run / rise : rise / run;
      bool const is_left = copysign(1.0, x) < 0;
      double const quarters = is_steep ? 1 : is_left ? 2 : 0;
      double const beyond = is_steep == is_left ? arc_tangent_of(ratio) : -arc_tangent_of(ratio);
      return copysign(quarters * right_angle + (beyond + quarters * right_angle_rest), y);
    }

    SLUICE_KERNEL double other_leg(double leg) { return sqrt((1 - leg) * (1 + leg)); }
  }  // namespace detail

  template <class T>
  struct SineAndCosine {
    T sin;
    T cos;
  };

  template <std::floating_point T>
  SLUICE_KERNEL SineAndCosine<T> sin_cos(T x) {
    auto const [quarters, rest] = detail::reduce_angle(abs(x));
    double const sine = detail::sine_of(rest);
    double const cosine = detail::cosine_of(rest);
    return {static_cast<T>(copysign(T{1}, x) * detail::turned_sine(quarters, sine, cosine)),
            static_cast<T>(detail::turned_sine(quarters + 1, sine, cosine))};
  }

  template <std::floating_point T>
  SLUICE_KERNEL T sin(T x) {
    return sin_cos(x).sin;
  }

  template <std::floating_point T>
  SLUICE_KERNEL T cos(T x) {
    return sin_cos(x).cos;
  }

  template <std::floating_point T>
  SLUICE_KERNEL T tan(T x) {
    auto const both = sin_cos<double>(x);
    return static_cast<T>(both.sin / both.cos);
  }

  template <std::floating_point T>
  SLUICE_KERNEL T atan2(T y, T x) {
    return static_cast<T>(detail::angle_of(y, x));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T atan(T x) {
    return atan2(x, T{1});
  }

  template <std::floating_point T>
  SLUICE_KERNEL T asin(T x) {
    return static_cast<T>(detail::angle_of(x, detail::other_leg(x)));
  }

  template <std::floating_point T>
  SLUICE_KERNEL T acos(T x) {
    return static_cast<T>(detail::angle_of(detail::other_leg(x), x));
  }
}  // namespace sluice
