#pragma once

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "plugins/Pixel/src/Scattering.h"

namespace sluice::pixel {
  struct KinkRules {
    BeamSpot beam;
    float pt_per_radius;
    float max_chi2;
    float max_d0;
  };

  /// A doublet seen along z, as the outer arm of a kink. Nearly all kinks fail on this alone, which is one load.
  struct alignas(16) SideView {
    float slope;
    float inverse_length;
    float slope_variance;  ///< From the outer hit's error.
    float inverse_outer_r;
  };

  /// The same across z: the circle through the beam line and the doublet.
  struct alignas(8) EndView {
    float curvature;
    float turn_variance;  ///< From the outer hit's error, over the square of the inner hit's radius.
  };

  /// A doublet as the inner arm of the kinks at its outer hit.
  class Segment {
   public:
    SLUICE_KERNEL Segment(PixelHits::ConstView const& hits, Index a, Index b, PixelLayer const& layer_of_b,
                          KinkRules const& rules)
        : outer_r_(hits.r[b]), inverse_inner_r_(1 / hits.r[a]) {
      float const dx = hits.x[b] - hits.x[a];
      float const dy = hits.y[b] - hits.y[a];
      float const chord = sqrt(dx * dx + dy * dy);
      side.inverse_length = 1 / chord;
      side.inverse_outer_r = 1 / outer_r_;
      float const per_area = 2 * inverse_inner_r_ * side.inverse_outer_r;
      end.curvature =
          ((hits.x[a] - rules.beam.x) * dy - (hits.y[a] - rules.beam.y) * dx) * per_area * side.inverse_length;
      float const chord_per_arc = 1 - square(end.curvature * chord) * (1.0F / 24);
      side.slope = (hits.z[b] - hits.z[a]) * side.inverse_length * chord_per_arc;

      HitVariances const inner(hits, a, side.slope);
      HitVariances const outer(hits, b, side.slope);
      side.slope_variance = outer.along_z * square(side.inverse_length);
      end.turn_variance = outer.across * square(side.inverse_length * side.inverse_outer_r);
      float const inner_turn_variance = inner.across * square(side.inverse_length * inverse_inner_r_);
      // A track that misses the beam line may be slower than its circle through it.
      float const curvature_squared =
          square(abs(end.curvature) + rules.max_d0 * per_area) + 4 * (inner_turn_variance + end.turn_variance);
      Kink const kink = Scattering(curvature_squared, side.slope, rules.pt_per_radius).in(layer_of_b);
      middle_ = {outer.across, outer.along_z};
      // The earlier layers turn a track about as much again, since both circles start on the beam line.
      known_ = {2 * kink.phi + inner_turn_variance * square(outer_r_),
                kink.slope + inner.along_z * square(side.inverse_length)};
    }

    SLUICE_KERNEL bool may_continue(SideView const& next, KinkRules const& rules) const {
      return square(next.slope - side.slope) <= rules.max_chi2 * slope_variance(next);
    }

    /// Of the kink, for a track from the beam line. It is above `max_chi2` only if no allowed `d0` explains the kink.
    SLUICE_KERNEL float chi2(SideView const& next, EndView const& next_end, KinkRules const& rules) const {
      float const along_z = square(next.slope - side.slope) / slope_variance(next);
      float const weight = 1 / (known_.phi + middle_.phi * square(side.inverse_length + next.inverse_length) +
                                next_end.turn_variance * square(outer_r_));
      float const turn = abs(next_end.curvature - end.curvature) * outer_r_ / 2;
      float const unexplained = max(turn - rules.max_d0 * (inverse_inner_r_ - next.inverse_outer_r), 0.0F);
      return max(along_z + square(unexplained) * weight, min(along_z + square(turn) * weight, rules.max_chi2));
    }

    SideView side;
    EndView end;

   private:
    SLUICE_KERNEL static float square(float x) { return x * x; }

    SLUICE_KERNEL float slope_variance(SideView const& next) const {
      return known_.slope + middle_.slope * square(side.inverse_length + next.inverse_length) + next.slope_variance;
    }

    float outer_r_;
    float inverse_inner_r_;
    Kink known_;   ///< What does not depend on the outer arm.
    Kink middle_;  ///< From the outer hit's error, over arms that add up to a lever of 1 mm.
  };
}  // namespace sluice::pixel
