#include "HeterogeneousCore/Memory/interface/DirectResource.h"

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"

namespace sluice {
  void* DirectResource::do_allocate(std::size_t bytes, Stream const&) {
    return device().impl().allocate(bytes, kind());
  }

  void DirectResource::do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
    stream.drain();
    device().impl().deallocate(data, bytes, kind());
  }
}  // namespace sluice
