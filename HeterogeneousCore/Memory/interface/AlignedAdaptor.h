#pragma once

#include <mutex>
#include <unordered_map>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Aligns blocks more strictly than to 256 bytes, by asking upstream for that much more.
  class SLUICE_API AlignedAdaptor final : public LayeredResource {
   public:
    /// `alignment` is a power of two, up to 1 GiB. Blocks smaller than `least_bytes` pass unchanged.
    AlignedAdaptor(std::shared_ptr<MemoryResource> upstream, std::size_t alignment, std::size_t least_bytes = 0);

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    std::size_t alignment_;
    std::size_t least_bytes_;
    std::mutex mutex_;
    std::unordered_map<void*, void*> upstream_blocks_;
  };
}  // namespace sluice
