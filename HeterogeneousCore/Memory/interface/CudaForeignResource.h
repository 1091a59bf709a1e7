#pragma once

#include <cuda/stream_ref>

#include "HeterogeneousCore/Device/interface/detail/DeviceImpl.h"
#include "HeterogeneousCore/Memory/interface/CallbackResource.h"

namespace sluice {
  namespace detail {
    /// CCCL's own pools run out with a `cuda::cuda_error`, which has had a status since CCCL 3.1.
    template <class CudaError = cuda::cuda_error, class Allocate>
    void* null_if_out_of_memory(Allocate allocate) {
      try {
        return allocate();
      } catch (CudaError const& error) {
        if constexpr (requires { error.status(); }) {
          if (static_cast<int>(error.status()) == static_cast<int>(cudaErrorMemoryAllocation)) return nullptr;
        }
        throw;
      }
    }
  }  // namespace detail

  /// A `cuda::mr::resource`, such as RMM's pool or a reference to one, as a Sluice resource. It is kept by value, and
  /// must give that kind of memory for that device.
  template <class Foreign>
  std::shared_ptr<MemoryResource> from_cuda_resource(Foreign foreign, Device device,
                                                     MemoryKind kind = MemoryKind::device) {
    using detail::block_alignment;
    auto const kept = std::make_shared<Foreign>(std::move(foreign));
    // CCCL 3.1 renamed the functions.
    constexpr bool has_new_names = requires { kept->allocate_sync(1, 1); };
    // The host follows no stream's order, and other back ends have no CUDA stream.
    bool const is_ordered = kind == MemoryKind::device && device.capabilities().has_cuda_streams;

    auto allocate = [=](std::size_t bytes, Stream const& stream) -> void* {
      DeviceGuard const guard(device);
      auto const submission = stream.submit();
      cuda::stream_ref const on(submission->cuda_handle());
      return detail::null_if_out_of_memory([&]() -> void* {
        if constexpr (has_new_names) {
          return is_ordered ? kept->allocate(on, bytes, block_alignment) : kept->allocate_sync(bytes, block_alignment);
        } else {
          return is_ordered ? kept->allocate_async(bytes, block_alignment, on) : kept->allocate(bytes, block_alignment);
        }
      });
    };
    auto deallocate = [=](void* data, std::size_t bytes, Stream const& stream) {
      if (!is_ordered) stream.drain();
      try {
        DeviceGuard const guard(device);
        auto const submission = stream.submit();
        cuda::stream_ref const on(submission->cuda_handle());
        if constexpr (has_new_names) {
          is_ordered ? kept->deallocate(on, data, bytes, block_alignment)
                     : kept->deallocate_sync(data, bytes, block_alignment);
        } else {
          is_ordered ? kept->deallocate_async(data, bytes, block_alignment, on)
                     : kept->deallocate(data, bytes, block_alignment);
        }
      } catch (...) {  // NOLINT(bugprone-empty-catch): only a faulted device refuses, and waits report that
      }
    };
    return std::make_shared<CallbackResource>(device, kind, allocate, deallocate);
  }
}  // namespace sluice
