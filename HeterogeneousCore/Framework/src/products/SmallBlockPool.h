#pragma once

#include "HeterogeneousCore/Memory/interface/PoolResource.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  /// Cuts small blocks from a pool, and sends large ones upstream. A GPU's driver serves one allocation at a time, at
  /// much the same cost for any size, and a job's lanes ask for thousands as they start.
  class SmallBlockPool final : public LayeredResource {
   public:
    SmallBlockPool(std::shared_ptr<MemoryResource> const& upstream, std::size_t largest_pooled_bytes)
        : LayeredResource(upstream), pool_(upstream), largest_pooled_bytes_(largest_pooled_bytes) {}

    /// Returns the chunks that are wholly free.
    void release() noexcept { pool_.release(); }

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override {
      if (bytes <= largest_pooled_bytes_) return pool_.allocate(bytes, stream);
      try {
        return upstream().allocate(bytes, stream);
      } catch (OutOfMemory const&) {
        release();
        return upstream().allocate(bytes, stream);
      }
    }

    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override {
      (bytes <= largest_pooled_bytes_ ? pool_ : upstream()).deallocate(data, bytes, stream);
    }

    PoolResource pool_;
    std::size_t largest_pooled_bytes_;
  };
}  // namespace sluice::detail
