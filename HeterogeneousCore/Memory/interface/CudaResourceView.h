#pragma once

#include <cuda/memory_resource>
#include <cuda/stream_ref>

#include "HeterogeneousCore/Memory/interface/detail/ForeignCalls.h"

// Before CCCL 3.1, `cuda::mr` exists only with LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE, which Sluice's CMake
// targets define, and its functions have other names. Both sets are here.

namespace sluice {
  /// A Sluice resource as a `cuda::mr::resource`, for RMM and all that takes one. Copies share the resource.
  template <MemoryKind Kind = MemoryKind::device>
  class CudaResourceView {
   public:
    explicit CudaResourceView(std::shared_ptr<MemoryResource> resource)
        : resource_(detail::require_kind(std::move(resource), Kind)) {}

    void* allocate(cuda::stream_ref stream, std::size_t bytes, std::size_t alignment = 1) {
      if (!is_on_cuda()) return allocate_sync(bytes, alignment);
      return detail::allocate_for_library(*resource_, bytes, alignment, Stream(resource_->device(), stream.get()));
    }

    void deallocate(cuda::stream_ref stream, void* data, std::size_t bytes, std::size_t = 1) noexcept {
      if (!is_on_cuda()) return deallocate_sync(data, bytes);
      try {
        detail::deallocate_for_library(*resource_, data, bytes, Stream(resource_->device(), stream.get()));
      } catch (...) {
        deallocate_sync(data, bytes);  // The device has faulted, and nothing more runs.
      }
    }

    void* allocate_sync(std::size_t bytes, std::size_t alignment = 1) {
      return detail::allocate_for_library(*resource_, bytes, alignment);
    }

    void deallocate_sync(void* data, std::size_t bytes, std::size_t = 1) noexcept {
      detail::deallocate_for_library(*resource_, data, bytes);
    }

    void* allocate(std::size_t bytes, std::size_t alignment) { return allocate_sync(bytes, alignment); }
    void deallocate(void* data, std::size_t bytes, std::size_t) noexcept { deallocate_sync(data, bytes); }

    void* allocate_async(std::size_t bytes, std::size_t alignment, cuda::stream_ref stream) {
      return allocate(stream, bytes, alignment);
    }

    void deallocate_async(void* data, std::size_t bytes, std::size_t, cuda::stream_ref stream) noexcept {
      deallocate(stream, data, bytes);
    }

    bool operator==(CudaResourceView const&) const = default;

    friend void get_property(CudaResourceView const&, cuda::mr::device_accessible) noexcept {}
    friend void get_property(CudaResourceView const&, cuda::mr::host_accessible) noexcept
      requires(Kind == MemoryKind::pinned)
    {}

   private:
    bool is_on_cuda() const { return resource_->device().capabilities().has_cuda_streams; }

    std::shared_ptr<MemoryResource> resource_;
  };
}  // namespace sluice
