#pragma once

#include <atomic>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Throws `OutOfMemory` rather than have more than a limit live. Each block counts rounded up to 256 bytes.
  class SLUICE_API LimitingAdaptor final : public LayeredResource {
   public:
    LimitingAdaptor(std::shared_ptr<MemoryResource> upstream, std::size_t limit_bytes)
        : LayeredResource(std::move(upstream)), limit_bytes_(limit_bytes) {}

    std::size_t live_bytes() const { return live_bytes_; }

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    std::size_t limit_bytes_;
    std::atomic<std::size_t> live_bytes_ = 0;
  };
}  // namespace sluice
