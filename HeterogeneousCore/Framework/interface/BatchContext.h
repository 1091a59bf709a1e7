#pragma once

#include <deque>
#include <functional>

#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

namespace sluice::detail {
  /// A module's access to all events of a batch, for libraries that want them in one call. Its own commands serve the
  /// whole batch, and what it throws outside `each` fails the job. Not for users.
  class SLUICE_API BatchContext final : public Launcher {
   public:
    using Step = std::function<void(ScopedContext&)>;

    BatchContext(Recorder& recorder, std::function<void(Step const&)> each)
        : Launcher(&recorder), each_(std::move(each)) {}

    /// Calls `step` for each event that is left; what it throws fails that event. The events' commands merge, and run
    /// between those that the batch gives before and after.
    void each(Step const& step) { each_(step); }

    /// Pinned memory that lasts until the batch ends.
    template <class T>
    PinnedSpan<T> pinned(Index size) {
      return PinnedSpan<T>(static_cast<T*>(recorder().staging(size * sizeof(T), alignof(T))), size);
    }

    /// Like `native`, but the call is made now, so that its status is known. Off `cuda`, the stream is null and idle.
    void call_now(std::function<void(cudaStream_t)> const& call);

    /// Blocks the thread until the commands so far have run.
    void wait();

   private:
    std::function<void(Step const&)> each_;
  };
}  // namespace sluice::detail
