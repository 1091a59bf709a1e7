#pragma once

#include <cstdint>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  namespace detail {
    class Pool;
  }

  /// Cuts blocks from large chunks by best fit, and joins neighbours when they are freed. It grows by an eighth at a
  /// time, or by less if upstream refuses that.
  class SLUICE_API PoolResource final : public LayeredResource {
   public:
    /// Both sizes are rounded down to 256 bytes. Throws `OutOfMemory` unless it gets `initial_bytes`.
    explicit PoolResource(std::shared_ptr<MemoryResource> upstream, std::size_t initial_bytes = 0,
                          std::size_t maximum_bytes = SIZE_MAX);
    ~PoolResource() override;

    /// Returns the chunks that are wholly free.
    void release() noexcept;

    /// Live and free blocks together.
    std::size_t held_bytes() const;

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    std::unique_ptr<detail::Pool> pool_;
  };
}  // namespace sluice
