#pragma once

#include <deque>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/src/Batch.h"

namespace sluice::detail {
  /// Takes the events of a batch through one module, each to its end or to its next `co_await`.
  class ModuleRun {
   public:
    explicit ModuleRun(Batch& batch) : batch_(&batch) {}

    /// A writer leaves the bytes of consecutive events in `parts`.
    void start(Stage const& stage, Arena& scratch, std::vector<std::string>& parts);

    /// Whether any event waits for the device.
    bool suspended() const { return suspended_; }

    /// Call when the stream has run all that was recorded.
    void resume(Stage const& stage, Arena& scratch);

    /// Destroys the events that wait. Call when the stream has drained or faulted.
    void abandon() noexcept;

   private:
    void format(Stage const& stage, std::vector<std::string>& parts);

    template <class Step>
    void step_event(Stage const& stage, Index event, Step step);

    Batch* batch_;
    std::deque<ScopedContext> contexts_;
    bool suspended_ = false;
  };
}  // namespace sluice::detail
