#include "HeterogeneousCore/Memory/interface/CallbackResource.h"

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  CallbackResource::CallbackResource(Device device, MemoryKind kind, Allocate on_allocate, Deallocate on_deallocate)
      : MemoryResource(device, kind), on_allocate_(std::move(on_allocate)), on_deallocate_(std::move(on_deallocate)) {
    if (!on_allocate_ || !on_deallocate_) throw Error("a callback resource needs both of its functions");
  }

  void* CallbackResource::do_allocate(std::size_t bytes, Stream const& stream) {
    void* data = nullptr;
    try {
      data = on_allocate_(bytes, stream);
    } catch (std::bad_alloc const& error) {
      throw OutOfMemory("out of {} memory: {} bytes were asked for; {}", name_of(kind()), bytes, error.what());
    }
    if (!data) throw OutOfMemory("out of {} memory: {} bytes were asked for", name_of(kind()), bytes);
    if (reinterpret_cast<std::uintptr_t>(data) % detail::block_alignment != 0) {
      on_deallocate_(data, bytes, stream);
      throw Error("a callback gave a block that is not aligned to {} bytes", detail::block_alignment);
    }
    return data;
  }

  void CallbackResource::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    on_deallocate_(data, bytes, stream);
  }
}  // namespace sluice
