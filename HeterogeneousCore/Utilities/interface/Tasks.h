#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "HeterogeneousCore/Utilities/interface/Export.h"

// All hand-overs between TBB's threads go through here, where ThreadSanitizer is told about them.

namespace sluice::detail {
  /// Calls `body` with that many threads for the functions below to use.
  SLUICE_API void with_threads(int threads, std::function<void()> const& body);

}  // namespace sluice::detail

namespace sluice {
  /// The threads of the job that the caller belongs to, or else of the machine.
  SLUICE_API int thread_count();

  /// Leaves a task for an idle thread of the job. It must not throw or block. It may start as late as the job's end, so
  /// whoever needs its result must be ready to do the work itself.
  SLUICE_API void enqueue(std::function<void()> task);

  /// Calls `body(begin, end)` on stretches of about `grain` or more, which together cover 0 to `count`.
  /// While it waits the caller takes on no other work, which would leave its own batch stalled.
  SLUICE_API void parallel_for(std::size_t count, std::size_t grain,
                               std::function<void(std::size_t, std::size_t)> const& body);

  /// The same as `parallel_for`, calling `body(index)` for each index below `count`.
  template <class Body>
  void parallel_for_each(std::size_t count, Body const& body) {
    parallel_for(count, 1, [&](std::size_t begin, std::size_t end) {
      for (auto index = begin; index < end; ++index) body(index);
    });
  }
}  // namespace sluice

namespace sluice::detail {

  /// Threads that each run the same function.
  class SLUICE_API WorkerGroup {
   public:
    explicit WorkerGroup(std::function<void()> work);
    ~WorkerGroup();

    /// Runs the function on this thread, and then waits for all the spawned ones.
    void run_and_wait();

    /// Has one more thread run the function.
    void spawn();

   private:
    struct State;
    std::unique_ptr<State> state_;
  };
}  // namespace sluice::detail
