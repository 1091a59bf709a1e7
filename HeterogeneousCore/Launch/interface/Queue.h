#pragma once

#include <memory>
#include <vector>

#include "HeterogeneousCore/Launch/interface/Launcher.h"

namespace sluice {
  /// A stream with its own memory caches: all that a program needs to run kernels without a pipeline.
  /// If a current resource has been set for its device, that takes the place of its device cache.
  ///
  /// One thread at a time may use a queue and the buffers that it made. Destroying it waits for its work.
  class SLUICE_API Queue final : public Launcher {
   public:
    explicit Queue(Device device);

    /// Works on the given stream, which may wrap the caller's own `cudaStream_t`.
    explicit Queue(Stream const& stream);

    /// Takes its memory from the given resources; for a null one, from where it would otherwise.
    Queue(Stream const& stream, std::shared_ptr<MemoryResource> device_memory,
          std::shared_ptr<MemoryResource> pinned_memory = nullptr);

    Queue(Queue&&) = default;

    template <class T>
    DeviceBuffer<T> make(std::int64_t size) {
      return {size, recorder().shared_memory(MemoryKind::device), stream()};
    }

    template <class T>
    PinnedBuffer<T> make_pinned(std::int64_t size) {
      return {size, recorder().shared_memory(MemoryKind::pinned), stream()};
    }

    /// Calls `body(i)` for each `i` below `events`, and merges the commands that those calls give to this queue.
    /// Each call's commands keep their order, but no call may depend on another. If one throws, no more are issued.
    void batch(Index events, std::function<void(Index)> const& body) { run_batch(events, body); }

    /// Blocks until all commands have run. Throws if the device faulted, a launch overflowed or a `Check` failed.
    void wait();

    /// Waits, and returns the elements.
    template <class T>
    std::vector<std::remove_const_t<T>> read(DeviceSpan<T> const& from) {
      auto const size = read_size(from.size());
      auto const staged = make_pinned<std::remove_const_t<T>>(size);
      copy(staged, from.subspan(0, size));
      wait();
      return {staged.begin(), staged.end()};
    }

    /// Marks all commands given so far.
    ReadyEvent record();

    /// Later commands start only when `event` is done. The host does not block.
    void wait_for(ReadyEvent const& event);

    Stream const& stream() const { return recorder().stream(); }
    WorkCounts const& counts() const { return recorder().counts(); }

   private:
    friend class ByteBuffer;

    explicit Queue(std::unique_ptr<detail::Recorder> recorder);
    void refuse_in_batch(char const* call) const;
    Index read_size(Extent extent);

    std::unique_ptr<detail::Recorder> owned_recorder_;
  };
}  // namespace sluice
