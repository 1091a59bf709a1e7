#pragma once

#include <map>
#include <mutex>

#include "HeterogeneousCore/Memory/interface/DirectResource.h"

namespace sluice::detail {
  /// Takes one block from the back end when it is made, and serves blocks from the first gap in it that fits. Only
  /// when none does is the back end asked again. A free waits for its stream. Many threads may use it at once.
  class SLUICE_API ReservedResource final : public MemoryResource {
   public:
    /// Throws `OutOfMemory`. With 0 bytes it is a `DirectResource`.
    ReservedResource(Device device, MemoryKind kind, std::size_t bytes);
    ~ReservedResource() override;

   private:
    /// Sizes by start.
    using Ranges = std::map<std::byte*, std::size_t>;

    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;
    void* take(std::size_t bytes);
    void join_with_next(Ranges::iterator gap);

    DirectResource backend_;
    std::size_t reserved_bytes_;
    std::byte* reserve_ = nullptr;
    std::mutex mutex_;
    Ranges gaps_;
    Ranges live_;  ///< A free moves its node to `gaps_`, and so never allocates.
  };
}  // namespace sluice::detail
