#pragma once

#include "HeterogeneousCore/Kernel/interface/Trigonometry.h"

namespace sluice::pixel {
  /// x and y are taken from the beam line.
  struct SpacePoint {
    double x;
    double y;
    double z;
  };

  /// A helix, by its closest approach to the beam line. A positive curvature turns left, seen from +z.
  struct Helix {
    /// How a point lies to the helix's circle, at the place where that comes closest.
    struct Passage {
      /// How far to the left a change of the curvature moves the helix here.
      SLUICE_KERNEL double sag() const { return lever * lever / (1 + cosine); }

      double offset;  ///< To the left.
      double path;    ///< Along the circle, from the beam line.
      double cosine;  ///< Of the angle that the helix has turned through.
      double lever;   ///< The sine of that angle, over the curvature.
    };

    /// The one that starts on the beam line, and meets two points.
    SLUICE_KERNEL static Helix from_beam_line(SpacePoint const& a, SpacePoint const& b) {
      // Turned inside out, a circle through the origin is a line along its first direction.
      double const a_squared = a.x * a.x + a.y * a.y;
      double const b_squared = b.x * b.x + b.y * b.y;
      double const x = a.x * b_squared - b.x * a_squared;
      double const y = a.y * b_squared - b.y * a_squared;
      double const length = sqrt(x * x + y * y);
      Helix helix{0, x / length, y / length, 2 * (b.y * x - b.x * y) / (length * b_squared), 0, 0};
      double const path_to_a = helix.passage(a).path;
      helix.slope = (b.z - a.z) / (helix.passage(b).path - path_to_a);
      helix.z0 = a.z - helix.slope * path_to_a;
      return helix;
    }

    SLUICE_KERNEL Passage passage(SpacePoint const& point) const {
      double const ahead = point.x * cos_phi + point.y * sin_phi;
      double const left = point.y * cos_phi - point.x * sin_phi - d0;
      double const inwards = 1 - curvature * left;
      // These forms hold for a straight line too.
      double const distance = sqrt(curvature * ahead * curvature * ahead + inwards * inwards);
      double const lever = ahead / distance;
      double const sine = curvature * lever;
      constexpr double series_limit = 0.2;
      double const s = sine * sine;
      double const path = abs(sine) < series_limit && inwards > 0
                              ? lever * (1 + s * (1.0 / 6 + s * (3.0 / 40 + s * (5.0 / 112 + s * (35.0 / 1152)))))
                              : atan2(curvature * ahead, inwards) / curvature;
      return {(2 * left - curvature * (ahead * ahead + left * left)) / (1 + distance), path, inwards / distance, lever};
    }

    /// By a small angle.
    SLUICE_KERNEL void turn(double angle) {
      double const tangent = angle * (1 + angle * angle / 3);
      double const scale = 1 / sqrt(1 + tangent * tangent);
      double const turned_cos = (cos_phi - tangent * sin_phi) * scale;
      sin_phi = (sin_phi + tangent * cos_phi) * scale;
      cos_phi = turned_cos;
    }

    double d0;
    double cos_phi;
    double sin_phi;
    double curvature;
    double z0;
    double slope;  ///< Of z along the path.
  };
}  // namespace sluice::pixel
