#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "HeterogeneousCore/Memory/interface/DirectResource.h"
#include "HeterogeneousCore/Memory/interface/Span.h"

namespace sluice {

  namespace detail {

    /// Throws unless the resource gives that kind of memory for the stream's device.
    SLUICE_API void check_resource(MemoryResource const& resource, MemoryKind kind, Stream const& stream);

    struct ReturnToResource {
      std::shared_ptr<MemoryResource> resource;
      Stream stream;
      std::size_t bytes;

      void operator()(void* data) const noexcept { resource->deallocate(data, bytes, stream); }
    };

    /// A span that owns its elements, which start uninitialised. It keeps its resource and its stream alive.
    template <class Span, MemoryKind Kind>
    class Buffer : public Span {
      using T = typename Span::value_type;
      static_assert(std::is_trivially_copyable_v<T>, "a buffer's elements must be trivially copyable");

     public:
      Buffer(std::int64_t size, std::shared_ptr<MemoryResource> resource, Stream const& stream)
          : owner_(nullptr, {std::move(resource), stream, checked_size(size) * sizeof(T)}) {
        auto const& home = owner_.get_deleter();
        check_resource(*home.resource, Kind, stream);
        owner_.reset(home.resource->allocate(home.bytes, stream));
        span() = Span(static_cast<T*>(owner_.get()), static_cast<Index>(size));
      }

      Buffer(Buffer&& other) noexcept : Span(std::exchange(other.span(), {})), owner_(std::move(other.owner_)) {}

      Buffer& operator=(Buffer&& other) noexcept {
        span() = std::exchange(other.span(), {});
        owner_ = std::move(other.owner_);
        return *this;
      }

     private:
      Span& span() { return *this; }

      std::unique_ptr<void, ReturnToResource> owner_;
    };
  }  // namespace detail

  /// Owns device memory. It may be destroyed while work of its own queue still uses it.
  template <class T>
  using DeviceBuffer = detail::Buffer<DeviceSpan<T>, MemoryKind::device>;

  /// Owns pinned host memory. It may be destroyed while work of its own queue still uses it.
  template <class T>
  using PinnedBuffer = detail::Buffer<PinnedSpan<T>, MemoryKind::pinned>;

  /// Pinned memory that passes by the caches, for data that lives long and that any queue may read.
  /// It belongs to no queue, so wait for those that use it before destroying it.
  template <class T>
  PinnedBuffer<T> make_uncached_pinned(Device device, std::int64_t size) {
    return {size, std::make_shared<DirectResource>(device, MemoryKind::pinned), Stream(device)};
  }
}  // namespace sluice
