#pragma once

#include <memory>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Keeps freed blocks in bins by size, four to each power of two, and hands them out again.
  ///
  /// It takes no lock: one thread at a time may use it. A stream gets its own device blocks back
  /// without a device call; another stream is first made to wait. A pinned block is reused only when the device has
  /// finished with it, because the host follows no stream's order.
  class SLUICE_API CachingResource final : public LayeredResource {
   public:
    explicit CachingResource(std::shared_ptr<MemoryResource> upstream);
    /// Over a `DirectResource`.
    explicit CachingResource(Device device, MemoryKind kind = MemoryKind::device);
    ~CachingResource() override;

    /// Returns all idle blocks upstream. This also happens by itself when upstream runs out.
    void release() noexcept;

    /// Live and idle blocks together.
    std::size_t held_bytes() const;

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    struct State;
    std::unique_ptr<State> state_;
  };
}  // namespace sluice
