#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

namespace sluice::detail {
  /// Runs tasks in order on a thread of its own, each only once somebody asks whether it is done.
  ///
  /// That is the latest that a GPU may run them, so a forgotten wait goes wrong every time and not by luck.
  /// The thread never ends, so a worker must never be destroyed.
  class LazyWorker {
   public:
    LazyWorker();

    void push(std::function<void()> task);

    /// The number of tasks pushed so far.
    std::uint64_t pushed();

    /// Starts the first `count` tasks, and says whether they have finished.
    bool poll(std::uint64_t count);

    /// Starts the first `count` tasks, and blocks until they have finished.
    void wait(std::uint64_t count);

   private:
    void demand(std::uint64_t count);
    [[noreturn]] void run();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> tasks_;
    std::uint64_t pushed_ = 0;
    std::uint64_t demanded_ = 0;
    std::uint64_t finished_ = 0;
  };
}  // namespace sluice::detail
