#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Device/interface/Stream.h"
#include "HeterogeneousCore/Device/interface/detail/LaunchGraph.h"

namespace sluice::detail {
  /// Notices the same kernels coming in a row batch after batch, and from then on gives them to the stream as a graph.
  /// That is one call to the driver, whose calls all threads of a process take turns at.
  class Replayer {
   public:
    /// Tells apart the places in a batch where the same kernels follow each other.
    using Place = std::pair<void const*, std::size_t>;

    /// If it returns false, the caller has to launch them.
    bool replay(Place place, std::span<KernelLaunch const> launches, Stream const& stream);

   private:
    struct Sequence {
      Place place;
      std::vector<KeptLaunch> latest;
      std::vector<bool> is_stale;  ///< The graph has other arguments than `latest`.
      int repeats = 0;
      std::unique_ptr<LaunchGraph> graph;
    };

    Sequence& find_or_add(Place place, std::span<KernelLaunch const> launches);

    std::list<Sequence> sequences_;  ///< The one that was used last comes first.
  };
}  // namespace sluice::detail
