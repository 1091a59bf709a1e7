#pragma once

#include <vector>

#include "HeterogeneousCore/Launch/interface/Recorder.h"
#include "HeterogeneousCore/Launch/src/Plan.h"
#include "HeterogeneousCore/Memory/interface/Buffer.h"

namespace sluice::detail {
  /// Gives launches over a size on the device a place in pinned memory where they report an overflow.
  class OverflowWatch {
   public:
    /// One zeroed word per row; null if the host knows all the group's sizes.
    Index* watch(Group const& group, std::shared_ptr<MemoryResource> const& pinned, Stream const& stream);

    /// Adds what was reported to `found`. All watched launches must have finished.
    void collect(std::vector<Overflow>& found);

    std::size_t launches_watched() const { return reports_.size(); }

   private:
    struct Watched {
      Index const* report;
      Overflow row;
    };

    std::vector<PinnedBuffer<Index>> reports_;
    std::vector<Watched> watched_;
  };
}  // namespace sluice::detail
