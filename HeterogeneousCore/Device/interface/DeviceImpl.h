#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "HeterogeneousCore/Device/interface/KernelInfo.h"
#include "HeterogeneousCore/Device/interface/Stream.h"

// What a back end implements for each of its devices. Not for users.

namespace sluice::detail {
  inline constexpr std::size_t block_alignment = 256;

  class EventImpl {
   public:
    virtual ~EventImpl() = default;
    virtual bool done() = 0;
    virtual void wait() = 0;

    std::uint64_t position = 0;  ///< Of its stream, when it was recorded.
  };

  class StreamImpl {
   public:
    explicit StreamImpl(Device owner) : device(owner) {}
    virtual ~StreamImpl() = default;

    virtual void copy(void* to, void const* from, std::size_t bytes) = 0;
    /// `first_row` is on the host, and is read during the call.
    virtual void launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) = 0;
    virtual void native(NativeCall const& call) = 0;
    virtual void poison(void* /*data*/, std::size_t /*bytes*/) {}
    virtual void record(EventImpl& event) = 0;
    virtual void wait_for(EventImpl& event) = 0;
    virtual void wait() = 0;

    Device const device;
    std::uint64_t position = 0;  ///< Counts the commands given to it.
    std::uint64_t reached = 0;   ///< The position that the host knows it has passed.
    bool foreign = false;        ///< Its owner may give it commands that are not counted.
  };

  class DeviceImpl {
   public:
    virtual ~DeviceImpl() = default;

    virtual std::string description() const = 0;
    virtual DeviceProperties properties() const = 0;
    virtual void set_limits(DeviceLimits const& /*limits*/) {}
    /// Its address on the PCI bus, or empty.
    virtual std::string bus_id() const { return {}; }
    /// Throws if the core's kernels cannot run on it.
    virtual void check_usable() const {}

    /// Aligned to `block_alignment`. Throws `OutOfMemory`.
    virtual void* allocate(std::size_t bytes, MemoryKind kind) = 0;
    virtual void deallocate(void* data, std::size_t bytes, MemoryKind kind) noexcept = 0;
    /// How far one copy may run from `data`: to the end of the block that holds it, or 0 if that is not known.
    virtual std::size_t bytes_to_end_of_block(void const* /*data*/) const { return 0; }

    virtual std::shared_ptr<StreamImpl> stream(Device self) = 0;
    virtual std::shared_ptr<EventImpl> event() = 0;
  };
}  // namespace sluice::detail
