#pragma once

#include <functional>
#include <memory>

namespace sluice::io {
  /// Runs tasks on the job's idle threads, and then the steps that they return, in order and one at a time.
  /// What either throws comes out of a later call, and nothing runs after it.
  class OrderedTasks {
   public:
    using Step = std::function<void()>;

    OrderedTasks();
    OrderedTasks(OrderedTasks const&) = delete;
    OrderedTasks& operator=(OrderedTasks const&) = delete;
    /// Drops those that have not started.
    ~OrderedTasks();

    /// While more are unfinished than there are threads, the caller helps or waits.
    void add(std::function<Step()> task);
    void finish();

   private:
    class State;
    std::shared_ptr<State> state_;  ///< Shared with calls for help, which may start after all is over.
  };
}  // namespace sluice::io
