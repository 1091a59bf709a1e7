#pragma once

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "plugins/Pixel/src/Helix.h"

namespace sluice::pixel {
  /// How a field that varies moves a track off the helix that it would follow in the field of the coil's centre. This
  /// is of first order in the variation, and per unit of that helix's curvature.
  struct Deflection {
    /// A force along the path, as the parabola through three samples.
    class Force {
     public:
      /// The samples lie in the middle of the path, and `spacing` to either side.
      SLUICE_KERNEL static Force through(double before, double middle, double after, double centre, double spacing) {
        Force force;
        double const per_spacing = 1 / spacing;
        double const gradient = (after - before) / 2 * per_spacing;
        force.square_ = (after + before - 2 * middle) / 2 * per_spacing * per_spacing;
        force.linear_ = gradient - 2 * force.square_ * centre;
        force.constant_ = middle - (gradient - force.square_ * centre) * centre;
        return force;
      }

      /// The change in direction that the force has made after this path.
      SLUICE_KERNEL double turn(double path) const {
        return path * (constant_ + path * (linear_ * (1.0 / 2) + path * square_ * (1.0 / 3)));
      }

      /// The change in position.
      SLUICE_KERNEL double shift(double path) const {
        return path * path * (constant_ * (1.0 / 2) + path * (linear_ * (1.0 / 6) + path * square_ * (1.0 / 12)));
      }

     private:
      double constant_ = 0;
      double linear_ = 0;
      double square_ = 0;
    };

    /// For a track from the beam line to its `last` point. The field is sampled on the straight line between them,
    /// since a track that reaches the weaker field is fast, and bends little.
    SLUICE_KERNEL static Deflection along(Helix const& helix, SpacePoint const& last, MagneticField const& field,
                                          BeamSpot const& beam) {
      double const per_chord = 1 / sqrt(last.x * last.x + last.y * last.y);
      double const ahead_x = last.x * per_chord;
      double const ahead_y = last.y * per_chord;
      // Gauss's three points, with which a parabola integrates best.
      constexpr double spread = 0.3872983346;
      double left[3];
      double up[3];
      for (int i = 0; i < 3; ++i) {
        double const part = 0.5 + spread * (i - 1);
        auto const b =
            field.relative_at({static_cast<float>(beam.x + part * last.x), static_cast<float>(beam.y + part * last.y),
                               static_cast<float>(helix.z0 + part * (last.z - helix.z0))});
        left[i] = b.z - 1 - helix.slope * (b.x * ahead_x + b.y * ahead_y);
        up[i] = (1 + helix.slope * helix.slope) * (b.x * ahead_y - b.y * ahead_x);
      }
      double const path = helix.passage(last).path;
      return {Force::through(left[0], left[1], left[2], path / 2, spread * path),
              Force::through(up[0], up[1], up[2], path / 2, spread * path)};
    }

    Force left;
    Force up;  ///< Along z, at a given path.
  };
}  // namespace sluice::pixel
