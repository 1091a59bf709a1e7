#pragma once

#include <cstddef>

#include "HeterogeneousCore/Device/interface/Stream.h"

namespace sluice {
  /// Gives out memory of one kind for one device, in the order of a stream. Blocks are aligned to 256 bytes.
  ///
  /// A block is valid on the stream that it was allocated on; another stream must wait for that one first.
  /// Free it on the stream that used it last: work that is still pending there may go on using it.
  class SLUICE_API MemoryResource {
   public:
    MemoryResource(Device device, MemoryKind kind) : device_(device), kind_(kind) {}
    virtual ~MemoryResource() = default;
    MemoryResource(MemoryResource const&) = delete;
    MemoryResource& operator=(MemoryResource const&) = delete;

    /// Null for 0 bytes. Throws `OutOfMemory`.
    void* allocate(std::size_t bytes, Stream const& stream) { return bytes ? do_allocate(bytes, stream) : nullptr; }

    /// `bytes` is the size that was asked for.
    void deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
      if (data) do_deallocate(data, bytes, stream);
    }

    Device device() const { return device_; }
    MemoryKind kind() const { return kind_; }

   private:
    virtual void* do_allocate(std::size_t bytes, Stream const& stream) = 0;
    virtual void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept = 0;

    Device device_;
    MemoryKind kind_;
  };
}  // namespace sluice
