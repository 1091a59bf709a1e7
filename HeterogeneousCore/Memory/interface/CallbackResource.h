#pragma once

#include <functional>

#include "HeterogeneousCore/Memory/interface/MemoryResource.h"

namespace sluice {
  /// Calls your functions, which must keep the rules of `MemoryResource`. Neither is called for 0 bytes.
  class SLUICE_API CallbackResource final : public MemoryResource {
   public:
    /// When memory runs out it returns null, or throws `OutOfMemory` or `std::bad_alloc`.
    using Allocate = std::function<void*(std::size_t bytes, Stream const& stream)>;
    /// It must not throw.
    using Deallocate = std::function<void(void* data, std::size_t bytes, Stream const& stream)>;

    CallbackResource(Device device, MemoryKind kind, Allocate on_allocate, Deallocate on_deallocate);

   private:
    void* do_allocate(std::size_t bytes, Stream const& stream) override;
    void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept override;

    Allocate on_allocate_;
    Deallocate on_deallocate_;
  };
}  // namespace sluice
