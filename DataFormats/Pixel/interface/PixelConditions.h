#pragma once

#include <cstdint>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// A field that is the same everywhere, along +z.
  struct MagneticField {
    /// The transverse momentum, in GeV, of a unit charge on a circle of radius 1 mm. It has the sign of the field.
    SLUICE_KERNEL float pt_per_radius() const { return 0.299792458e-3F * tesla; }

    float tesla;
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
