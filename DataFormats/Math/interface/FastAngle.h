#pragma once

#include <cstdint>
#include <numbers>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/detail/Polynomial.h"

namespace sluice {
  namespace detail {
    /// `atan(t) / t` for `t` from 0 to 1, in its square. Each has the least greatest error of those that are right at
    /// 1, where two octants meet.
    template <int Degree>
    SLUICE_KERNEL float arc_tangent_factor(float s) {
      static_assert(Degree >= 3 && Degree <= 13 && Degree % 2 == 1, "the degree is 3, 5, 7, 9, 11 or 13");
      if constexpr (Degree == 3) return polynomial(s, 0.967482584F, -0.18208442F);
      if constexpr (Degree == 5) return polynomial(s, 0.994766057F, -0.28543425F, 0.076066356F);
      if constexpr (Degree == 7) return polynomial(s, 0.999135933F, -0.320366875F, 0.144291326F, -0.0376622205F);
      if constexpr (Degree == 9) {
        return polynomial(s, 0.999855516F, -0.330125203F, 0.179388315F, -0.0839662446F, 0.0202457795F);
      }
      if constexpr (Degree == 11) {
        return polynomial(s, 0.999975663F, -0.332585185F, 0.193293702F, -0.115781994F, 0.0519235145F, -0.0114275365F);
      }
      if constexpr (Degree == 13) {
        return polynomial(s, 0.999995882F, -0.333166071F, 0.19800801F, -0.132061525F, 0.0791188154F, -0.0331594759F,
                          0.00666252801F);
      }
    }
  }  // namespace detail

  /// `atan2` for finite arguments, by one division and a polynomial of that degree in float. The origin gives 0.
  template <int Degree>
  SLUICE_KERNEL float fast_atan2(float y, float x) {
    constexpr float pi = std::numbers::pi_v<float>;
    float const longer = max(abs(x), abs(y));
    float const ratio = longer == 0 ? 0 : min(abs(x), abs(y)) / longer;
    float const in_octant = ratio * detail::arc_tangent_factor<Degree>(ratio * ratio);
    float const in_quadrant = abs(y) > abs(x) ? pi / 2 - in_octant : in_octant;
    return copysign(x < 0 ? pi - in_quadrant : in_quadrant, y);
  }

  /// An angle in steps of 1/65,536 of a turn, from -π up to π. Sums and differences wrap around.
  struct Angle16 {
    static constexpr double steps_per_radian = 32768 / std::numbers::pi;

    /// The nearest step. What is not finite gives 0.
    SLUICE_KERNEL static Angle16 from_radians(float angle) {
      double const nearest = floor(angle * steps_per_radian + 0.5);
      return {static_cast<std::int16_t>(abs(nearest) < 0x1p62 ? static_cast<std::int64_t>(nearest) : 0)};
    }

    /// That of a finite point, to within one step.
    SLUICE_KERNEL static Angle16 of(float y, float x) {
      auto const steps = fast_atan2<9>(y, x) * static_cast<float>(steps_per_radian);
      return {static_cast<std::int16_t>(saturating_cast<std::int32_t>(floor(steps + 0.5F)))};
    }

    SLUICE_KERNEL float radians() const { return static_cast<float>(steps * (1 / steps_per_radian)); }

    SLUICE_KERNEL Angle16 operator+(Angle16 other) const { return {static_cast<std::int16_t>(steps + other.steps)}; }
    SLUICE_KERNEL Angle16 operator-(Angle16 other) const { return {static_cast<std::int16_t>(steps - other.steps)}; }

    std::int16_t steps;
  };
}  // namespace sluice
