#pragma once

#include <atomic>
#include <vector>

#include "HeterogeneousCore/Device/interface/Stream.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  /// A fixed set of streams, dealt out in turn. Many threads may use it.
  class StreamPool {
   public:
    explicit StreamPool(Device device, int size = 16) {
      constexpr int most_streams = 4096;
      if (size < 1 || size > most_streams) throw Error("a pool has from 1 to {} streams, not {}", most_streams, size);
      for (int i = 0; i < size; ++i) streams_.emplace_back(device);
    }

    std::size_t size() const { return streams_.size(); }

    Stream const& next() { return (*this)[dealt_++]; }

    /// The same stream for the same key.
    Stream const& operator[](std::size_t key) const { return streams_[key % size()]; }

   private:
    std::vector<Stream> streams_;
    std::atomic<std::size_t> dealt_ = 0;
  };
}  // namespace sluice
