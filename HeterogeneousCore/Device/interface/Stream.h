#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Device/interface/NativeCall.h"

namespace sluice {
  enum class MemoryKind {
    device,  ///< Only kernels and copies reach it.
    pinned   ///< Host memory that the device can copy from and to.
  };

  namespace detail {
    class EventImpl;
    class StreamImpl;
    class Submission;
    struct Grid;
    struct KernelInfo;
  }  // namespace detail

  /// A point in a stream's work. Copies share it, and the last one returns it to the device's cache.
  class SLUICE_API ReadyEvent {
   public:
    /// Marks nothing, so it is done.
    ReadyEvent() = default;

    /// Whether the work before the point has finished. Throws if the device has faulted.
    bool done() const;

    /// Blocks until `done()`.
    void wait() const;

   private:
    friend class Stream;
    std::shared_ptr<detail::EventImpl> impl_;
  };

  /// A device's in-order line of work, beneath a `Queue`. Memory resources order their blocks by it.
  ///
  /// Copies are handles to the same stream. Any thread may use them.
  class SLUICE_API Stream {
   public:
    /// Takes a stream from the device's cache; the last handle returns it.
    explicit Stream(Device device);

    /// Borrows the caller's CUDA stream, which must last while this is used. No resource uses it after a free.
    Stream(Device device, cudaStream_t stream);

    Device device() const { return device_; }

    /// No other stream of the process has it, even one that CUDA gives the same handle later.
    std::uint64_t id() const { return id_; }

    bool is_borrowed() const { return (id_ & borrowed_bit) != 0; }

    /// For CUDA calls of your own; null on other back ends. The stream is then no longer `known_idle`, ever.
    cudaStream_t cuda_handle() const;

    /// Marks all the work given so far.
    ReadyEvent record() const;

    /// Later work of this stream starts only when `event` is done. The host does not block.
    void wait_for(ReadyEvent const& event) const;

    /// Blocks until all the work given so far has finished.
    void wait() const;

    /// `wait()` for clean-up code: after a fault nothing more runs, which serves as well.
    void drain() const noexcept;

    /// Whether the host already knows that no work is pending. Makes no device call.
    bool known_idle() const;

    /// `event.done()` for an event of this stream, remembered for `known_idle`.
    bool has_reached(ReadyEvent const& event) const;

    bool operator==(Stream const& other) const { return id_ == other.id_; }

    /// For the core: the back end's stream, which is about to be given a command.
    detail::Submission submit() const;

   private:
    static constexpr std::uint64_t borrowed_bit = std::uint64_t{1} << 63;

    std::shared_ptr<detail::StreamImpl> impl_;
    Device device_;
    std::uint64_t id_ = 0;
  };

  namespace detail {
    /// One for each device, for calls that come with no stream. No kernel runs on it.
    SLUICE_API Stream const& service_stream(Device device);
  }  // namespace detail
}  // namespace sluice
