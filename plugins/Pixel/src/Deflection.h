#pragma once

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "plugins/Pixel/src/Helix.h"

namespace sluice::pixel {
  /// How a field that varies moves a track off the helix that it would follow in the field of the coil's centre. This
  /// is of first order in the variation, and per unit of that helix's curvature. It is a small correction, so
  /// floats are exact enough.
  struct Deflection {
    /// A force along the path, as the parabola through three samples.
    class Force {
     public:
      /// The samples lie in the middle of the path, and `spacing` to either side.
      SLUICE_KERNEL static Force through(float before, float middle, float after, float centre, float spacing) {
        Force force;
        float const per_spacing = 1 / spacing;
        float const gradient = (after - before) / 2 * per_spacing;
        force.square_ = (after + before - 2 * middle) / 2 * per_spacing * per_spacing;
        force.linear_ = gradient - 2 * force.square_ * centre;
        force.constant_ = middle - (gradient - force.square_ * centre) * centre;
        return force;
      }

      /// The change in direction that the force has made after this path.
      SLUICE_KERNEL float turn(float path) const {
        return path * (constant_ + path * (linear_ * (1.0F / 2) + path * square_ * (1.0F / 3)));
      }

      /// The change in position.
      SLUICE_KERNEL float shift(float path) const {
        return path * path * (constant_ * (1.0F / 2) + path * (linear_ * (1.0F / 6) + path * square_ * (1.0F / 12)));
      }

     private:
      float constant_ = 0;
      float linear_ = 0;
      float square_ = 0;
    };

    /// For a track from the beam line to its `last` point. The field is sampled on the straight line between them,
    /// since a track that reaches the weaker field is fast, and bends little.
    SLUICE_KERNEL static Deflection along(Helix const& helix, SpacePoint const& last, MagneticField const& field,
                                          BeamSpot const& beam) {
      auto const x = static_cast<float>(last.x);
      auto const y = static_cast<float>(last.y);
      auto const z0 = static_cast<float>(helix.z0);
      auto const rise = static_cast<float>(last.z - helix.z0);
      auto const slope = static_cast<float>(helix.slope);
      float const chord = sqrt(x * x + y * y);
      float const ahead_x = x / chord;
      float const ahead_y = y / chord;
      // Gauss's three points, with which a parabola integrates best.
      constexpr float spread = 0.38729833F;
      float left[3];
      float up[3];
      for (int i = 0; i < 3; ++i) {
        float const part = 0.5F + spread * static_cast<float>(i - 1);
        auto const b = field.relative_at({beam.x + part * x, beam.y + part * y, z0 + part * rise});
        left[i] = b.z - 1 - slope * (b.x * ahead_x + b.y * ahead_y);
        up[i] = (1 + slope * slope) * (b.x * ahead_y - b.y * ahead_x);
      }
      // The arc over the chord, which is nearly straight.
      float const turned = static_cast<float>(helix.curvature) * chord;
      float const path = chord * (1 + turned * turned / 24);
      return {Force::through(left[0], left[1], left[2], path / 2, spread * path),
              Force::through(up[0], up[1], up[2], path / 2, spread * path)};
    }

    Force left;
    Force up;  ///< Along z, at a given path.
  };
}  // namespace sluice::pixel
