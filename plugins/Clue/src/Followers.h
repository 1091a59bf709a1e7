#pragma once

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
  SLUICE_KERNEL void classify(Index i, Nearest<Real> const* nearest, Thresholds<Real> thresholds, HitClusters::View out,
                              Index* leaders) {
    auto const [measure, higher] = nearest[i];
    bool const dense = out.rho[i] >= thresholds.rhoc;
    bool const is_seed = dense & (measure > thresholds.seed_measure);
    bool const is_outlier = !dense & (measure > thresholds.outlier_measure);
    out.delta[i] = static_cast<float>(distance_of(measure, thresholds.metric));
    out.nearest_higher[i] = higher;
    out.is_seed[i] = is_seed;
    leaders[i] = is_seed ? i : is_outlier ? noise : higher;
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
