#pragma once

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Gives out blocks of one size. It grows by a quarter at a time. A larger request is an `Error`.
  class SLUICE_API FixedSizeResource final : public LayeredResource {
   public:
    /// The size is rounded up to 256 bytes.
    FixedSizeResource(std::shared_ptr<MemoryResource> upstream, std::size_t block_bytes,
                      std::size_t most_blocks_per_chunk = 64);
    ~FixedSizeResource() override;

    std::size_t block_bytes() const { return block_bytes_; }

    /// Returns the chunks that are wholly free.
    void release() noexcept;

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    std::size_t block_bytes_;
    struct State;
    std::unique_ptr<State> state_;
  };
}  // namespace sluice
