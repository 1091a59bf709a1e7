#pragma once

#include <cstdint>

#include "HeterogeneousCore/Table/interface/DeclareTable.h"

namespace sluice {
  /// The simulated hit behind each cell, or each reconstructed hit.
  SLUICE_TABLE(HitIds, (std::int64_t, hit_id));

  /// The particle behind each simulated hit; 0 is noise. `is_known` is false for an event without truth.
  SLUICE_TABLE(HitTruth, (std::int64_t, hit_id), (std::int64_t, particle_id), (Scalar<bool>, is_known));

  /// Simulated particles where they were made. `layers` counts the pixel layers in which each has a hit.
  SLUICE_TABLE(Particles, (std::int64_t, particle_id), (float, vx), (float, vy), (float, vz), (float, pt), (float, eta),
               (std::int32_t, layers));

  /// One row for each hit: the particle that gave it most charge, or 0.
  SLUICE_TABLE(HitParticles, (std::int64_t, particle_id));

  /// One row for each track: its particle, or 0 if it is a fake, and the most hits that it has from any one particle.
  SLUICE_TABLE(TrackParticles, (std::int64_t, particle_id), (std::int32_t, common_hits));
}  // namespace sluice
