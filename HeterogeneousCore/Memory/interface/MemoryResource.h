#pragma once

#include <cstddef>
#include <memory>

#include "HeterogeneousCore/Device/interface/Stream.h"

namespace sluice {
  /// Gives out memory of one kind for one device, in the order of a stream. Blocks are aligned to 256 bytes.
  ///
  /// A block is valid on the stream that it was allocated on; another stream must wait for that one first.
  /// Free it on the stream that used it last: work that is still pending there may go on using it.
  /// The host may use a pinned block at once. Many threads may use a resource, unless it says otherwise.
  class SLUICE_API MemoryResource {
   public:
    /// The most that can be asked for, so that no rounding overflows.
    static constexpr std::size_t largest_block = std::size_t{1} << 60;

    MemoryResource(Device device, MemoryKind kind) : device_(device), kind_(kind) {}
    virtual ~MemoryResource() = default;
    MemoryResource(MemoryResource const&) = delete;
    MemoryResource& operator=(MemoryResource const&) = delete;

    /// Null for 0 bytes. Throws `OutOfMemory`, or `Error` for a stream of another device.
    void* allocate(std::size_t bytes, Stream const& stream) {
      if (bytes > largest_block || stream.device() != device_) refuse(bytes, stream);
      return bytes ? do_allocate(bytes, stream) : nullptr;
    }

    /// `bytes` is the size that was asked for.
    void deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept {
      if (data) do_deallocate(data, bytes, stream);
    }

    Device device() const { return device_; }
    MemoryKind kind() const { return kind_; }

   private:
    virtual void* do_allocate(std::size_t bytes, Stream const& stream) = 0;
    virtual void do_deallocate(void* data, std::size_t bytes, Stream const& stream) noexcept = 0;

    [[noreturn]] void refuse(std::size_t bytes, Stream const& stream) const;

    Device device_;
    MemoryKind kind_;
  };

  /// The base of resources that take their memory from another, whose device and kind they share.
  class SLUICE_API LayeredResource : public MemoryResource {
   public:
    MemoryResource& upstream() const { return *upstream_; }

   protected:
    /// Throws `Error` if it is null.
    explicit LayeredResource(std::shared_ptr<MemoryResource> upstream);

    std::shared_ptr<MemoryResource> const& shared_upstream() const { return upstream_; }

   private:
    std::shared_ptr<MemoryResource> upstream_;
  };

  SLUICE_API std::string_view name_of(MemoryKind kind);
}  // namespace sluice
