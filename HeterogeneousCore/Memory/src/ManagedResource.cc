#include "HeterogeneousCore/Memory/interface/ManagedResource.h"

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"

namespace sluice {
  namespace {
    void prefetch(void const* data, std::size_t bytes, MemoryKind to, Stream const& stream) {
      if (bytes > 0) stream.device().impl().prefetch(data, bytes, to, *stream.submit());
    }
  }  // namespace

  void ManagedResource::prefetch_to_device(void const* data, std::size_t bytes, Stream const& stream) {
    prefetch(data, bytes, MemoryKind::device, stream);
  }

  void ManagedResource::prefetch_to_host(void const* data, std::size_t bytes, Stream const& stream) {
    prefetch(data, bytes, MemoryKind::pinned, stream);
  }

  void* ManagedResource::do_allocate(std::size_t bytes, Stream const& stream) {
    void* const data = device().impl().allocate_managed(bytes);
    try {
      if (prefetches_) prefetch_to_device(data, bytes, stream);
    } catch (...) {
      deallocate(data, bytes, stream);
      throw;
    }
    return data;
  }
}  // namespace sluice
