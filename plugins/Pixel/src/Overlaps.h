#pragma once

#include "plugins/Pixel/src/HelixFit.h"

namespace sluice::pixel {
  /// As many modules can overlap at a corner.
  inline constexpr Index most_hits_in_layer = 4;

  /// Writes to `out` a hit of a track, and then the best match on each other module of its layer that has one. Returns
  /// their number.
  SLUICE_KERNEL Index attach_overlaps(HelixFitter const& fitter, PixelHitIndex const& index, FittedHelix const& track,
                                      Deflection const& deflection, Index hit, float max_chi2, View<Index> const& out) {
    auto const& hits = fitter.hits;
    Helix helix = track.helix;
    auto const& layer = fitter.layers[hits.layer[hit]];
    auto const at = helix.passage(fitter.point(hit));
    helix.turn(helix.curvature * deflection.left.turn(static_cast<float>(at.path)));
    helix.slope += helix.curvature * deflection.up.turn(static_cast<float>(at.path));
    double const sine = helix.curvature * at.lever;
    auto const ahead_x = static_cast<float>(helix.cos_phi * at.cosine - helix.sin_phi * sine);
    auto const ahead_y = static_cast<float>(helix.sin_phi * at.cosine + helix.cos_phi * sine);
    auto const slope = static_cast<float>(helix.slope);
    Kink const kink =
        Scattering(static_cast<float>(track.mean_square_curvature()), slope, fitter.conditions.field.pt_per_radius())
            .in(layer);
    HitVariances const own(hits, hit, slope);

    float const depth = layer.is_barrel ? layer.max_r - layer.min_r : (layer.max_z - layer.min_z) / abs(slope);
    auto const [x, y, z] = fitter.point(hit);
    float const drift = static_cast<float>(abs(x * ahead_y - y * ahead_x)) / hits.r[hit] * depth;
    float const reach = (drift + sqrt(max_chi2 * (2 * own.across + kink.phi * depth * depth))) / hits.r[hit];

    out[0] = hit;
    for (Index count = 1; count < most_hits_in_layer; ++count) {
      Index best = -1;
      Index matches = 0;
      float least = max_chi2;
      index.for_each_near(hits.layer[hit], hits.phi[hit], reach, [&](Index other) {
        float const dz = hits.z[other] - hits.z[hit];
        if (!(abs(dz) <= abs(slope) * depth + 1)) return;
        float const dx = hits.x[other] - hits.x[hit];
        float const dy = hits.y[other] - hits.y[hit];
        float const along = dx * ahead_x + dy * ahead_y;
        float const across = dy * ahead_x - dx * ahead_y - static_cast<float>(helix.curvature) * along * along / 2;
        float const above = dz - slope * along;
        HitVariances const theirs(hits, other, slope);
        float const chi2 = across * across / (own.across + theirs.across + kink.phi * along * along) +
                           above * above / (own.along_z + theirs.along_z + kink.slope * along * along);
        if (!(chi2 < max_chi2)) return;
        for (Index taken = 0; taken < count; ++taken) {
          if (hits.module[out[taken]] == hits.module[other]) return;
        }
        ++matches;
        if (chi2 >= least) return;
        best = other;
        least = chi2;
      });
      if (matches == 0) return count;
      out[count] = best;
      if (matches == 1) return count + 1;
    }
    return most_hits_in_layer;
  }
}  // namespace sluice::pixel
