#pragma once

#include <cstddef>
#include <memory>

namespace read_blocks {
  constexpr std::size_t block_bytes = std::size_t{4} << 20;

  /// Where one thread puts the blocks that it reads.
  class Destination {
   public:
    virtual ~Destination() = default;
    /// Room for the next block. Waits until it is free.
    virtual void* reserve() = 0;
    /// Passes on the start of that room.
    virtual void submit(std::size_t bytes) = 0;
    /// Waits until all blocks have arrived.
    virtual void finish() = 0;
  };

  /// Uploads the blocks from pinned memory.
  std::unique_ptr<Destination> make_cuda_destination();
}  // namespace read_blocks
