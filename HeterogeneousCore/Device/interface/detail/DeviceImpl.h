#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "HeterogeneousCore/Device/interface/Stream.h"
#include "HeterogeneousCore/Device/interface/detail/LaunchGraph.h"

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

  class SLUICE_API StreamImpl {
   public:
    explicit StreamImpl(Device owner);
    virtual ~StreamImpl() = default;

    virtual void copy(void* to, void const* from, std::size_t bytes) = 0;
    /// `first_row` is on the host, and is read during the call.
    virtual void launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) = 0;
    virtual void native(NativeCall const& call) = 0;
    /// Calls a function of the host at this place in the order. It must not throw, or use the device.
    virtual void call_on_host(std::function<void()> call) { native({.on_host = std::move(call)}); }
    virtual void poison(void* /*data*/, std::size_t /*bytes*/) {}
    virtual void record(EventImpl& event) = 0;
    virtual void wait_for(EventImpl& event) = 0;
    virtual void wait() = 0;
    virtual cudaStream_t cuda_handle() const { return nullptr; }

    /// What `position` rises by for each command. Its lower bits count those that are being given right now.
    static constexpr std::uint64_t step = 1 << 16;

    Device const device;
    std::uint64_t const number;
    std::atomic<std::uint64_t> position = 0;
    std::atomic<std::uint64_t> reached = 0;  ///< The position that the host knows it has passed.
    std::atomic<bool> exposed = false;       ///< It may get commands that are not counted.
  };

  /// Counts one command. Until that has been given, no thread can take the stream for idle.
  class Submission {
   public:
    explicit Submission(StreamImpl& stream) : stream_(&stream), counts_(!stream.device.capabilities().is_host) {
      if (counts_) ++stream_->position;
    }
    ~Submission() {
      if (counts_) stream_->position += StreamImpl::step - 1;
    }
    Submission(Submission const&) = delete;
    Submission& operator=(Submission const&) = delete;

    StreamImpl* operator->() const { return stream_; }
    StreamImpl& operator*() const { return *stream_; }

   private:
    StreamImpl* stream_;
    bool counts_;
  };

  /// A pool that the driver keeps.
  class DriverPool {
   public:
    virtual ~DriverPool() = default;
    virtual void* allocate(std::size_t bytes, StreamImpl& stream) = 0;
    virtual void deallocate(void* data, StreamImpl& stream) = 0;
    virtual std::size_t held_bytes() const = 0;
  };

  class DeviceImpl {
   public:
    virtual ~DeviceImpl() = default;

    virtual std::string description() const = 0;
    virtual DeviceProperties properties() const = 0;
    virtual void set_limits(DeviceLimits const& /*limits*/) {}
    virtual int warp_size() const { return 1; }
    /// Whether the call has a form for it.
    virtual bool can_run(NativeCall const& call) const { return call.on_host != nullptr; }
    /// Its address on the PCI bus, or empty.
    virtual std::string bus_id() const { return {}; }
    /// Throws if the core's kernels cannot run on it.
    virtual void check_usable() const {}

    /// Aligned to `block_alignment`. Throws `OutOfMemory`.
    virtual void* allocate(std::size_t bytes, MemoryKind kind) = 0;
    virtual void deallocate(void* data, std::size_t bytes, MemoryKind kind) noexcept = 0;
    virtual bool has_managed_memory() const { return false; }
    /// Freed like device memory.
    virtual void* allocate_managed(std::size_t bytes) { return allocate(bytes, MemoryKind::device); }
    /// Moves managed memory to where that kind lies.
    virtual void prefetch(void const* /*data*/, std::size_t /*bytes*/, MemoryKind /*to*/, StreamImpl& /*stream*/) {}
    /// Null if the back end has none.
    virtual std::unique_ptr<DriverPool> make_pool(std::size_t /*release_threshold*/) { return nullptr; }
    /// How far one copy may run from `data`: to the end of the block that holds it, or 0 if that is not known.
    virtual std::size_t bytes_to_end_of_block(void const* /*data*/) const { return 0; }

    virtual std::shared_ptr<StreamImpl> stream(Device self) = 0;
    virtual std::shared_ptr<EventImpl> event() = 0;
    /// Of kernels that were compiled ahead of time. Null if it cannot be had.
    virtual std::unique_ptr<LaunchGraph> make_graph(std::span<KernelLaunch const> /*launches*/) { return nullptr; }

    /// For `KernelInfo::device_kernel`, of code that was compiled at run time. It serves all devices of its kind.
    virtual std::shared_ptr<void const> load_kernel(std::string const& /*binary*/, char const* /*name*/) {
      return nullptr;
    }

    std::once_flag service_stream_made;
    std::optional<Stream> service_stream;
  };
}  // namespace sluice::detail
