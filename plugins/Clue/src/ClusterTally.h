#pragma once

#include <algorithm>

#include "DataFormats/Calorimeter/interface/HitClusters.h"

namespace sluice::clue {
  struct ClusterTally {
    explicit ClusterTally(ClusterNumbers::ConstView hits) {
      // In locals, which the column cannot alias, so that the loop vectorises.
      Index highest = -1;
      Index negative = 0;
      for (Index i = 0, size = hits.size(); i < size; ++i) {
        highest = std::max(highest, hits.cluster[i]);
        negative += hits.cluster[i] < 0 ? 1 : 0;
      }
      clusters = highest + 1;
      noise_hits = negative;
    }

    Index clusters;
    Index noise_hits;
  };
}  // namespace sluice::clue
