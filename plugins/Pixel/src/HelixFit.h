#pragma once

#include "DataFormats/Pixel/interface/PixelConditions.h"
#include "plugins/Pixel/src/Deflection.h"
#include "plugins/Pixel/src/Helix.h"
#include "plugins/Pixel/src/KinkedFit.h"
#include "plugins/Pixel/src/Scattering.h"

namespace sluice::pixel {
  struct FitConditions {
    BeamSpot beam;
    MagneticField field;
    float pipe_radius;
    Material pipe_material;
  };

  struct FittedHelix {
    /// The fit as it would be with the beam as one more measurement.
    SLUICE_KERNEL FittedHelix from_beam() const {
      FittedHelix held = *this;
      held.helix.turn(-circle_covariance(1, 0) * beam_weight * helix.d0);
      held.helix.curvature -= circle_covariance(2, 0) * beam_weight * helix.d0;
      held.helix.d0 -= circle_covariance(0, 0) * beam_weight * helix.d0;
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j <= i; ++j) {
          held.circle_covariance(i, j) -= circle_covariance(i, 0) * beam_weight * circle_covariance(j, 0);
        }
      }
      return held;
    }

    /// What scattering grows with. A short track's own curvature is a poor guide to it, so the beam helps.
    SLUICE_KERNEL double mean_square_curvature() const {
      auto const held = from_beam();
      return held.helix.curvature * held.helix.curvature + held.circle_covariance(2, 2);
    }

    SLUICE_KERNEL double beam_chi2() const { return helix.d0 * helix.d0 * beam_weight; }

    Helix helix;
    SymmetricMatrix<double, 3> circle_covariance;  ///< Of d0, phi and the curvature.
    SymmetricMatrix<double, 2> line_covariance;    ///< Of z0 and the slope.
    double chi2;
    double beam_weight;  ///< One over the variance that d0 has for a track from the beam.
  };

  /// Fits a circle, and a line in z along it, as small changes to a first guess. Each layer gives both a kink.
  /// The curvature is that in the field of the coil's centre, so it stands for the momentum wherever the track runs.
  struct HelixFitter {
    SLUICE_KERNEL SpacePoint point(Index hit) const {
      return {double{hits.x[hit]} - conditions.beam.x, double{hits.y[hit]} - conditions.beam.y, hits.z[hit]};
    }

    SLUICE_KERNEL Deflection deflection(Helix const& helix, Index last_hit) const {
      return Deflection::along(helix, point(last_hit), conditions.field, conditions.beam);
    }

    /// `track` is sorted by layer, and the first hit of each layer stands for its material.
    SLUICE_KERNEL FittedHelix fit(View<Index const> const& track, Helix const& guess, Deflection const& deflection,
                                  double curvature_squared) const {
      auto const slope = static_cast<float>(guess.slope);
      Scattering const scattering(static_cast<float>(curvature_squared), slope, conditions.field.pt_per_radius());
      double const curvature_per_slope = guess.curvature * guess.slope / (1 + guess.slope * guess.slope);
      KinkedFit<3> circle;
      KinkedFit<2> line;
      auto const scatter = [&](Helix::Passage const& at, Kink const& kink) {
        circle.kink({-at.lever, at.cosine, 0}, kink.phi);
        line.kink({-at.path, 1}, kink.slope);
        // The momentum stays, so a kink in the slope changes its transverse part.
        circle.kink({at.sag(), -at.lever, 1}, curvature_per_slope * curvature_per_slope * kink.slope);
      };
      auto const measure = [&](Index hit, Helix::Passage const& at, Kink const& kink, double from_kink) {
        HitVariances const variances(hits, hit, slope);
        double const left = deflection.left.shift(static_cast<float>(at.path));
        double const up = deflection.up.shift(static_cast<float>(at.path));
        circle.measure({at.cosine, at.lever, at.sag() + left}, at.offset - guess.curvature * left,
                       variances.across + kink.phi * from_kink * from_kink);
        line.measure({1, at.path}, hits.z[hit] - guess.z0 - guess.slope * at.path - guess.curvature * up,
                     variances.along_z + kink.slope * from_kink * from_kink);
      };

      for (Index end = track.size(), first = end - 1; end > 0; end = first--) {
        Index const layer = hits.layer[track[first]];
        while (first > 0 && hits.layer[track[first - 1]] == layer) --first;
        auto const crossing = guess.passage(point(track[first]));
        Kink const kink = scattering.in(layers[layer]);
        scatter(crossing, kink);
        measure(track[first], crossing, kink, 0);
        for (Index other = first + 1; other < end; ++other) {
          auto const at = guess.passage(point(track[other]));
          measure(track[other], at, kink, at.path - crossing.path);
        }
        // A layer scatters a track that leaves no hit in it, too. Those of one gap make one kink, at their mean path.
        Kink in_gap{};
        float weighted_path = 0;
        for (Index unlit = layer - 1, lit = first > 0 ? hits.layer[track[first - 1]] : -1; unlit > lit; --unlit) {
          float const path = path_to(layers[unlit], static_cast<float>(guess.z0), slope);
          if (!(path > 0 && path < static_cast<float>(crossing.path))) continue;
          Kink const one = scattering.in(layers[unlit]);
          in_gap = {in_gap.phi + one.phi, in_gap.slope + one.slope};
          weighted_path += one.phi * path;
        }
        if (in_gap.phi > 0) scatter({0, weighted_path / in_gap.phi, 1, weighted_path / in_gap.phi}, in_gap);
      }
      scatter({0, conditions.pipe_radius, 1, conditions.pipe_radius}, scattering.in(conditions.pipe_material, true));
      return corrected(guess, circle.solve(), line.solve());
    }

    PixelHits::ConstView const& hits;
    View<PixelLayer const> const& layers;
    FitConditions conditions;

   private:
    /// Where a track crosses the middle of a layer, or 0 if it misses. A straight line is near enough for a kink.
    SLUICE_KERNEL static float path_to(PixelLayer const& layer, float z0, float slope) {
      if (layer.is_barrel) {
        float const path = (layer.min_r + layer.max_r) / 2;
        float const z = z0 + slope * path;
        return z > layer.min_z && z < layer.max_z ? path : 0;
      }
      float const rise = (layer.min_z + layer.max_z) / 2 - z0;
      bool const crosses = (rise - slope * layer.min_r) * (rise - slope * layer.max_r) < 0;
      return crosses ? rise / slope : 0;
    }

    SLUICE_KERNEL FittedHelix corrected(Helix helix, KinkedFit<3>::Solution const& circle,
                                        KinkedFit<2>::Solution const& line) const {
      // Turned about its closest approach, the helix comes closest a little before or after it.
      double const path_shift = -helix.d0 * circle.values[1];
      helix.d0 += circle.values[0];
      helix.turn(circle.values[1]);
      helix.curvature += circle.values[2];
      helix.slope += line.values[1];
      helix.z0 += line.values[0] + helix.slope * path_shift;
      double const beam_variance = double{conditions.beam.width} * conditions.beam.width;
      return {helix, circle.covariance, line.covariance, circle.chi2 + line.chi2,
              1 / (circle.covariance(0, 0) + beam_variance)};
    }
  };
}  // namespace sluice::pixel
