#pragma once

#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/View.h"

namespace sluice::pixel {
  /// Where a track meets the beam line.
  struct alignas(8) BeamPoint {
    float z;
    float variance;
  };

  struct WeightedMean {
    SLUICE_KERNEL void add(double z, double variance) {
      double const weight = 1 / variance;
      weights += weight;
      moment += weight * z;
      squares += weight * z * z;
      ++count;
    }

    SLUICE_KERNEL double mean() const { return moment / weights; }
    SLUICE_KERNEL double chi2() const { return max(squares - moment * mean(), 0.0); }

    double weights = 0;
    double moment = 0;
    double squares = 0;
    Index count = 0;
  };

  /// The points of a stretch that follow one seed, in the order of z.
  struct Peak {
    template <class F>
    SLUICE_KERNEL void for_each(F f) const {
      for (Index i = first; i < end; ++i) {
        if (seeds[i] == seed) f(i, points[i]);
      }
    }

    SLUICE_KERNEL WeightedMean mean(float added_variance) const {
      WeightedMean all;
      for_each([&](Index, BeamPoint point) { all.add(point.z, point.variance + added_variance); });
      return all;
    }

    /// Where a cut in two lowers the chi² most, or `end` if none lowers it enough. Cutting one Gaussian gains most of a
    /// unit for each point, so `min_gain` comes on top of that.
    SLUICE_KERNEL Index best_cut(float added_variance, Index min_side, float min_gain) const {
      WeightedMean const all = mean(added_variance);
      WeightedMean below;
      Index cut = end;
      double most = double{min_gain} + all.count;
      for_each([&](Index i, BeamPoint point) {
        if (below.count >= min_side && all.count - below.count >= min_side) {
          double const offset = below.mean() - all.mean();
          double const gain = offset * offset * below.weights * all.weights / (all.weights - below.weights);
          if (gain > most) {
            most = gain;
            cut = i;
          }
        }
        below.add(point.z, point.variance + added_variance);
      });
      return cut;
    }

    View<BeamPoint const> const& points;
    View<Index const> const& seeds;
    Index seed;
    Index first;
    Index end;
  };
}  // namespace sluice::pixel
