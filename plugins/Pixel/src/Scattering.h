#pragma once

#include "DataFormats/Pixel/interface/PixelGeometry.h"
#include "DataFormats/Pixel/interface/PixelHits.h"

namespace sluice::pixel {
  /// The variances of the kink that material gives a track: in its angle phi, and in its slope dz/ds.
  struct Kink {
    float phi;
    float slope;
  };

  /// Multiple scattering of a fast particle with unit charge.
  struct Scattering {
    /// Highland's 13.6 MeV, with his logarithm held at its value for a few per cent of a radiation length.
    static constexpr float scale = 0.0136F * 0.86F;

    SLUICE_KERNEL Scattering(float curvature_squared, float track_slope, float pt_per_radius)
        : slope(track_slope),
          secant_squared(1 + slope * slope),
          per_length(scale * scale * curvature_squared / (pt_per_radius * pt_per_radius)) {}

    SLUICE_KERNEL Kink in(Material const& material, bool is_cylinder) const {
      constexpr float grazing = 0.1F;
      float variance = per_length * material.radiation_lengths;
      if (material.grows_with_path) variance *= sqrt(secant_squared) / (is_cylinder ? 1 : max(abs(slope), grazing));
      return {variance, variance * secant_squared};
    }

    SLUICE_KERNEL Kink in(PixelLayer const& layer) const { return in(layer.material, layer.is_barrel); }

    float slope;
    float secant_squared;
    float per_length;
  };

  /// The variances of a hit's distance from a track that runs about along the radius: sideways, and along z.
  struct HitVariances {
    SLUICE_KERNEL HitVariances(PixelHits::ConstView const& hits, Index hit, float slope)
        : across(hits.error_rphi[hit] * hits.error_rphi[hit]),
          along_z(hits.error_z[hit] * hits.error_z[hit] + slope * hits.error_r[hit] * slope * hits.error_r[hit]) {}

    float across;
    float along_z;
  };
}  // namespace sluice::pixel
