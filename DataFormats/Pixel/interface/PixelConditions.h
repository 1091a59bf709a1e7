#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// The field of a thin coil whose axis is parallel to z. Without a `half_length` it is the same everywhere.
  struct MagneticField {
    struct Vector {
      float x;
      float y;
      float z;
    };

    /// The transverse momentum, in GeV, of a unit charge on a circle of radius 1 mm in the field at the coil's centre,
    /// where it is strongest. It has the sign of the field.
    SLUICE_KERNEL float pt_per_radius() const { return 0.299792458e-3F * tesla; }

    /// The field at a point, in units of `tesla`. It holds to first order in the distance from the axis.
    SLUICE_KERNEL Vector relative_at(Vector const& point) const {
      if (half_length == 0) return {0, 0, 1};
      float const ahead = half_length - (point.z - centre.z);
      float const behind = half_length + (point.z - centre.z);
      float const per_front = 1 / sqrt(ahead * ahead + radius * radius);
      float const per_back = 1 / sqrt(behind * behind + radius * radius);
      float const scale = sqrt(half_length * half_length + radius * radius) / (2 * half_length);
      // The flux that the axial component loses leaves sideways, since div B = 0.
      float const outwards =
          scale * radius * radius * (per_front * per_front * per_front - per_back * per_back * per_back) / 2;
      return {outwards * (point.x - centre.x), outwards * (point.y - centre.y),
              scale * (ahead * per_front + behind * per_back)};
    }

    float tesla;  ///< Along +z, at the coil's centre.
    float half_length = 0;
    float radius = 0;
    Vector centre{};
  };

  /// Where collisions happen: a Gaussian around a line that is parallel to z.
  struct BeamSpot {
    float x;
    float y;
    float z;
    float width;   ///< The standard deviation in x and in y.
    float length;  ///< The standard deviation in z.
  };

  /// One row for each module. A pixel's charge, in electrons, is `gain * (value - pedestal)`.
  SLUICE_TABLE(PixelGains, (float, gain), (float, pedestal, 0));

  /// The layers between which doublets are made, sorted by `inner`, which is below `outer`. A doublet's slope is
  /// dz/dr, and the z at which it meets the beam line is `z0`. A pair may have several rows, for slopes that do not
  /// overlap.
  SLUICE_TABLE(PixelLayerPairs, (std::int32_t, inner), (std::int32_t, outer), (float, min_slope), (float, max_slope),
               (float, min_z0), (float, max_z0));
}  // namespace sluice
