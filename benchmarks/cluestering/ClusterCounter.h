#pragma once

#include <functional>

#include "Layout.h"

namespace peer {
  // Runs CLUEstering on one call's input and returns the number of clusters. It keeps its buffers between calls, so
  // it serves one thread.
  using ClusterCounter = std::function<int(Call&)>;

  ClusterCounter make_cluster_counter(Layout layout, int points_per_tile);
}  // namespace peer
