#pragma once

#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace sluice::test {
  /// A queue that marks blocks, and later counts the marks that something has overwritten.
  class Marker {
   public:
    struct Block {
      void* data;
      std::size_t bytes;
      std::uint8_t mark;
    };

    explicit Marker(Device device);

    /// The host writes the mark of a pinned block at once.
    Block allocate(MemoryResource& resource, std::size_t bytes, std::uint8_t mark);

    /// Checks the mark in the queue's order, and frees the block without waiting for that.
    void free(MemoryResource& resource, Block const& block);

    /// Keeps a GPU's queue busy for a moment. An emulated one stands still anyway until it is waited for.
    void stall();

    /// Waits.
    int overwritten();

    Queue queue;

   private:
    DeviceBuffer<int> counts_;
  };
}  // namespace sluice::test
