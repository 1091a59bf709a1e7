#pragma once

#include <thrust/device_malloc_allocator.h>
#include <thrust/device_ptr.h>
#include <thrust/system/cuda/execution_policy.h>

#include "HeterogeneousCore/Memory/interface/detail/ForeignCalls.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  /// For `thrust::device_vector` and the like. Its blocks are ordered by its stream, but Thrust's containers fill and
  /// copy on the default stream; so with `waits`, a block is ready for any stream when `allocate` returns.
  template <class T>
  class ThrustAllocator : public thrust::device_malloc_allocator<T> {
   public:
    using propagate_on_container_move_assignment = thrust::detail::true_type;
    using propagate_on_container_swap = thrust::detail::true_type;

    template <class Other>
    struct rebind {
      using other = ThrustAllocator<Other>;
    };

    ThrustAllocator(std::shared_ptr<MemoryResource> resource, Stream stream, bool waits = true)
        : resource_(detail::require_kind(std::move(resource), MemoryKind::device)),
          stream_(std::move(stream)),
          waits_(waits) {
      stream_.cuda_handle();  // Thrust may give it commands that Sluice does not see.
    }

    // Written out, or nvcc would make them for the device too.
    ThrustAllocator(ThrustAllocator const& other)
        : thrust::device_malloc_allocator<T>(),
          resource_(other.resource_),
          stream_(other.stream_),
          waits_(other.waits_) {}
    ~ThrustAllocator() {}

    ThrustAllocator& operator=(ThrustAllocator const& other) {
      resource_ = other.resource_;
      stream_ = other.stream_;
      waits_ = other.waits_;
      return *this;
    }

    template <class Other>
    ThrustAllocator(ThrustAllocator<Other> const& other)
        : resource_(other.resource_), stream_(other.stream_), waits_(other.waits_) {}

    thrust::device_ptr<T> allocate(std::size_t count) {
      auto const bytes = count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
      auto* const data = static_cast<T*>(detail::allocate_for_library(*resource_, bytes, alignof(T), stream_));
      if (waits_) stream_.drain();
      return thrust::device_ptr<T>(data);
    }

    void deallocate(thrust::device_ptr<T> data, std::size_t count) noexcept {
      detail::deallocate_for_library(*resource_, data.get(), count * sizeof(T), stream_);
    }

    bool operator==(ThrustAllocator const& other) const {
      return resource_ == other.resource_ && stream_ == other.stream_;
    }
    bool operator!=(ThrustAllocator const& other) const { return !(*this == other); }

   private:
    template <class>
    friend class ThrustAllocator;

    std::shared_ptr<MemoryResource> resource_;
    Stream stream_;
    bool waits_;
  };

#ifdef __CUDACC__
  /// Runs Thrust's algorithms on the stream, with temporary memory from the resource, and waits only where an
  /// algorithm returns a value.
  inline auto thrust_policy(std::shared_ptr<MemoryResource> resource, Stream const& stream) {
    auto* const handle = stream.cuda_handle();
    if (!stream.device().capabilities().has_cuda_streams) throw Error("Thrust needs the cuda back end");
    return thrust::cuda::par_nosync(ThrustAllocator<char>(std::move(resource), stream, false)).on(handle);
  }

  /// The same, inside a native call.
  inline auto thrust_policy(std::shared_ptr<MemoryResource> const& resource, cudaStream_t stream) {
    return thrust_policy(resource, Stream(resource->device(), stream));
  }
#endif
}  // namespace sluice
