#pragma once

#include "HeterogeneousCore/Kernel/interface/Atomic.h"
#include "HeterogeneousCore/Kernel/interface/Math.h"
#include "HeterogeneousCore/Kernel/interface/View.h"

namespace sluice::pixel {
  /// Sets that any number of threads may join at once. A parent is never above its child, so each set's root is its
  /// lowest member, in whatever order the joins came.
  struct DisjointSets {
    SLUICE_KERNEL Index root_of(Index member) const {
      for (Index parent = atomic_load(parents[member]); parent != member;) {
        Index const above = atomic_load(parents[parent]);
        // Whichever ancestor a racing thread leaves here is as right as this one.
        if (above != parent) atomic_store(parents[member], above);
        member = parent;
        parent = above;
      }
      return member;
    }

    SLUICE_KERNEL void join(Index a, Index b) const {
      while (true) {
        a = root_of(a);
        b = root_of(b);
        if (a == b || atomic_compare_exchange(parents[max(a, b)], max(a, b), min(a, b)) == max(a, b)) return;
      }
    }

    View<Index> parents;  ///< At first, each member's own index.
  };
}  // namespace sluice::pixel
