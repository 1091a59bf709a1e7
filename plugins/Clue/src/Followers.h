#pragma once

#include <limits>

#include "DataFormats/Calorimeter/interface/HitClusters.h"
#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "plugins/Clue/src/Neighbours.h"

// From each hit's nearest higher one to its cluster.

namespace sluice::clue {
  template <class Real>
  struct Thresholds {
    float rhoc;
    Real seed_measure;
    Real outlier_measure;
    Metric metric;
  };

  inline constexpr Index noise = -1;

  /// A seed leads itself, an outlier follows `noise`, and any other hit follows its nearest higher one.
  template <class Real>
  SLUICE_KERNEL void classify(Strip strip, Nearest<Real> const* nearest, Thresholds<Real> thresholds,
                              HitClusters::View out, Index* leaders) {
    auto const infinity = bit_cast<BitsOf<Real>>(std::numeric_limits<Real>::infinity());
    // Through local arrays, since the columns might overlap for all that the compiler knows.
    Real measures[Strip::width];
    Index highers[Strip::width];
    Index seeds[Strip::width];
    Index followed[Strip::width];
    Strip::for_each_slot([&](Index slot) {
      Index const i = strip[slot];
      auto const [higher, found] = nearest[i];
      Real const measure = bit_cast<Real>(max(found, infinity & -BitsOf<Real>{higher < 0}));
      bool const dense = out.rho[i] >= thresholds.rhoc;
      bool const is_seed = dense & (measure > thresholds.seed_measure);
      bool const is_outlier = !dense & (measure > thresholds.outlier_measure);
      measures[slot] = measure;
      highers[slot] = higher;
      seeds[slot] = is_seed;
      followed[slot] = (is_seed ? i : higher) | (noise & -Index{is_outlier});
    });
    if (thresholds.metric == Metric::euclidean)
      Strip::for_each_slot([&](Index slot) { measures[slot] = sqrt(measures[slot]); });
    for (Index slot = 0; slot < strip.size(); ++slot)
      out.delta[strip.first() + slot] = static_cast<float>(measures[slot]);
    for (Index slot = 0; slot < strip.size(); ++slot) out.nearest_higher[strip.first() + slot] = highers[slot];
    for (Index slot = 0; slot < strip.size(); ++slot) out.is_seed[strip.first() + slot] = seeds[slot];
    for (Index slot = 0; slot < strip.size(); ++slot) leaders[strip.first() + slot] = followed[slot];
  }

  /// Each step points a hit at its leader's leader, so that a long chain is not walked whole by each of its hits.
  /// Races change only how fast that goes: a hit never points anywhere but further up its own chain.
  SLUICE_KERNEL void assign_cluster(Index i, Index* leaders, Index const* seeds_before, std::int32_t* cluster) {
    Index hit = i;
    Index leader = atomic_load(leaders[hit]);
    while (leader != noise && leader != hit) {
      Index const next = atomic_load(leaders[leader]);
      if (next != leader) atomic_store(leaders[hit], next);
      hit = leader;
      leader = next;
    }
    cluster[i] = leader == noise ? noise : seeds_before[hit];
  }
}  // namespace sluice::clue
