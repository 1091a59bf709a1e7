#pragma once

#include <vector>

#include "HeterogeneousCore/Memory/interface/FixedSizeResource.h"

namespace sluice {
  /// Sends each request to the smallest of several `FixedSizeResource`s that holds it, and larger ones upstream.
  class SLUICE_API BinningResource final : public LayeredResource {
   public:
    /// With four bins to each power of two, up to 1 MiB.
    explicit BinningResource(std::shared_ptr<MemoryResource> upstream);
    BinningResource(std::shared_ptr<MemoryResource> upstream, std::vector<std::size_t> bin_bytes);

    /// Returns the chunks that are wholly free. This also happens by itself when upstream runs out.
    void release() noexcept;

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;
    MemoryResource& resource_for(std::size_t bytes) const;

    std::vector<std::unique_ptr<FixedSizeResource>> bins_;
  };
}  // namespace sluice
