#pragma once

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"

namespace sluice::detail {
  void* cuda_allocate(Device device, std::size_t bytes, MemoryKind kind);
  void cuda_free(void* data, MemoryKind kind);
  void* cuda_allocate_managed(Device device, std::size_t bytes);

  /// Does nothing on a device that cannot prefetch.
  void cuda_prefetch(void const* data, std::size_t bytes, MemoryKind to, StreamImpl& stream);

  /// Null if the device has no pools.
  std::unique_ptr<DriverPool> make_cuda_pool(Device device, std::size_t release_threshold);
}  // namespace sluice::detail
