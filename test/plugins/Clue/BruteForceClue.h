#pragma once

#include "test/support/TestJob.h"

namespace sluice::test {
  struct ClueParameters {
    float dc = 5;
    float rhoc = 4.5;
    float seed_distance = 5;
    float outlier_distance = 10;
    double neighbour_weight = 0.5;
    float period_x = 0;
    float period_y = 0;
  };

  /// CLUE straight from its definition, comparing every pair of hits.
  Event brute_force_clue(Event const& hits, ClueParameters const& parameters);
}  // namespace sluice::test
