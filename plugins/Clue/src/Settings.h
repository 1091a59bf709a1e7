#pragma once

#include <cstdint>
#include <vector>

#include "plugins/Clue/src/Axis.h"

namespace sluice::clue {
  enum class Metric : std::uint8_t { euclidean, manhattan, chebyshev };

  /// How much of a neighbour's weight counts, by its distance. CLUE's papers call it the convolutional kernel.
  struct Weighting {
    enum class Shape : std::uint8_t { flat, gaussian, exponential };

    Shape shape;
    double amplitude;
    double mean;
    double width;
  };

  struct PairLimit {
    std::int64_t base;
    std::int64_t per_hit;
  };

  /// The parameters of CLUE, checked and with their defaults.
  struct Settings {
    /// Whether a distance needs nothing but the coordinates in a `Point`.
    bool is_plain() const {
      bool plain = metric == Metric::euclidean && weighting.shape == Weighting::Shape::flat && dimensions.size() <= 3;
      for (auto const& [scale, period] : dimensions) plain = plain && scale == 1 && period == 0;
      return plain;
    }

    std::vector<Dimension<double>> dimensions;
    Metric metric;
    Weighting weighting;
    double dc;
    float rhoc;
    double seed_distance;
    double outlier_distance;
    PairLimit pair_limit;
  };
}  // namespace sluice::clue
