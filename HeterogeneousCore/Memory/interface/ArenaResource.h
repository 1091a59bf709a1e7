#pragma once

#include <cstdint>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// A pool in which each thread cuts its blocks of up to 1 MiB from chunks of its own, so that threads seldom meet.
  /// Any thread may free a block, but the one that took it does so fastest.
  class SLUICE_API ArenaResource final : public LayeredResource {
   public:
    /// The sizes are those of a `PoolResource`.
    explicit ArenaResource(std::shared_ptr<MemoryResource> upstream, std::size_t initial_bytes = 0,
                           std::size_t maximum_bytes = SIZE_MAX);
    ~ArenaResource() override;

    /// Returns the chunks that are wholly free.
    void release() noexcept;

    /// Live and free blocks together.
    std::size_t held_bytes() const;

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    struct State;
    std::unique_ptr<State> state_;
  };
}  // namespace sluice
