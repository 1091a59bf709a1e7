#pragma once

#include <cstdint>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// Pairs of hits, sorted by `inner`.
  SLUICE_TABLE(PixelDoublets, (std::int32_t, inner), (std::int32_t, outer));

  /// The hits of each track, from the inside out.
  SLUICE_TABLE(PixelTrackHits, (Links, hits));

  /// Helices, at their closest approach to the beam line. `pt` is in GeV. That point lies `d0` to the left of the beam
  /// line, seen along the track from +z, and at the global `z0`. `chi2` is that of the free fit, with `ndf` degrees of
  /// freedom, and `beam_chi2` is what it rises by if the track must come from the beam.
  SLUICE_TABLE(PixelTracks, (float, pt), (float, eta), (float, phi), (float, d0), (float, z0), (std::int32_t, charge),
               (float, pt_error), (float, eta_error), (float, phi_error), (float, d0_error), (float, z0_error),
               (float, chi2), (std::int32_t, ndf), (float, beam_chi2));

  /// In the order of z. `tracks` is their number, and `chi2` has one degree of freedom less than that.
  SLUICE_TABLE(PixelVertices, (float, z), (float, z_error), (std::int32_t, tracks), (float, chi2),
               (float, sum_pt_squared));

  /// One row for each track: its vertex, or -1.
  SLUICE_TABLE(PixelTrackVertices, (std::int32_t, vertex));
}  // namespace sluice
