#pragma once

#include "HeterogeneousCore/Jit/src/embedded/Arithmetic.h"

namespace sluice::arithmetic {
  /// In float64, since the mass of a sum is the small difference of large numbers.
  struct FourVector {
    /// A negative mass stands for a negative square.
    SLUICE_KERNEL static FourVector from_mass(double x, double y, double z, double mass) {
      return {x, y, z, sqrt(max(x * x + y * y + z * z + mass * abs(mass), 0.0))};
    }

    SLUICE_NOT_INLINED SLUICE_KERNEL static FourVector from_angles(double pt, double eta, double phi, double mass) {
      auto const [sine, cosine] = sin_cos(phi);
      return from_mass(pt * cosine, pt * sine, pt * sinh(eta), mass);
    }

    SLUICE_KERNEL FourVector with_energy(double energy) const { return {x, y, z, energy}; }
    SLUICE_KERNEL FourVector plus(FourVector other) const {
      return {x + other.x, y + other.y, z + other.z, t + other.t};
    }
    SLUICE_KERNEL FourVector times(double factor) const { return {x * factor, y * factor, z * factor, t * factor}; }

    SLUICE_KERNEL double px() const { return x; }
    SLUICE_KERNEL double py() const { return y; }
    SLUICE_KERNEL double pz() const { return z; }
    SLUICE_KERNEL double energy() const { return t; }
    SLUICE_KERNEL double pt() const { return sqrt(x * x + y * y); }
    SLUICE_KERNEL double p() const { return sqrt(x * x + y * y + z * z); }
    SLUICE_KERNEL double eta() const { return z == 0 ? z : asinh(z / pt()); }
    SLUICE_KERNEL double phi() const { return atan2(y, x); }
    SLUICE_KERNEL double rapidity() const { return log((t + z) / (t - z)) / 2; }

    SLUICE_KERNEL double mass() const {
      double const square = t * t - x * x - y * y - z * z;
      return copysign(sqrt(abs(square)), square);
    }

    double x;
    double y;
    double z;
    double t;
  };

  SLUICE_KERNEL double delta_r_squared(double eta, double phi, double other_eta, double other_phi) {
    double const turn = delta_phi(phi, other_phi);
    return (eta - other_eta) * (eta - other_eta) + turn * turn;
  }
}  // namespace sluice::arithmetic
