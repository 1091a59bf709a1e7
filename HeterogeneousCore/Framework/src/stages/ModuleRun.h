#pragma once

#include <deque>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  /// Takes the events of a batch through the module of its present stage, each to its end or to its next `co_await`.
  class ModuleRun {
   public:
    explicit ModuleRun(Batch& batch) : batch_(batch) {}

    /// A serial module's run hooks are not called for the events before `first_new`.
    void start(Index first_new);

    /// Whether any event waits for the device.
    bool suspended() const { return suspended_; }

    /// Call when the stream has run all that was recorded.
    void resume();

    /// Destroys the events that wait. Call when the stream has drained or faulted.
    void abandon() noexcept;

   private:
    void format(DeviceWriter::Formatter const& formatter);
    BatchContext whole_batch();
    void produce_together();
    void start_serial_stretches();

    template <class Step>
    void step_event(Index event, Step step);
    template <class Step>
    void step_events(Index first, Index end, Step step);

    Batch& batch_;
    std::deque<ScopedContext> contexts_;
    bool suspended_ = false;
    DeviceWriter::Formatter formatter_;                        ///< Waits for what its writer has given the device.
    std::span<BatchResults::Stretch const> serial_stretches_;  ///< Those that have yet to start.
  };
}  // namespace sluice::detail
