#include "plugins/IO/src/files/OrderedTasks.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::io {
  class OrderedTasks::State {
   public:
    void add(std::function<Step()> task) {
      std::scoped_lock const lock(mutex_);
      entries_.push_back({std::move(task), nullptr});
    }

    void help() {
      std::unique_lock lock(mutex_);
      work(lock);
    }

    void wait_until_at_most(std::size_t unfinished) {
      std::unique_lock lock(mutex_);
      while (!failure_ && entries_.size() > unfinished) {
        // A caller that is busy with a task adds none, and many threads would run dry meanwhile.
        constexpr std::size_t many = 4;
        bool const leaves_it_to_others = unfinished > many && 2 * working_ >= unfinished;
        if (leaves_it_to_others || !work(lock)) progress_.wait(lock);
      }
      if (failure_) std::rethrow_exception(failure_);
    }

    void stop() {
      std::unique_lock lock(mutex_);
      is_stopped_ = true;
      progress_.wait(lock, [this] { return working_ == 0; });
      entries_.clear();
    }

   private:
    struct Entry {
      std::function<Step()> task;
      Step step;
    };

    /// Runs one task, and then the steps whose turn it is. False if there was none to start.
    bool work(std::unique_lock<std::mutex>& lock) {
      if (is_stopped_ || started_ == entries_.size()) return false;
      auto& entry = entries_[started_++];
      ++working_;
      Step step;
      unlocked(lock, [&] { step = std::exchange(entry.task, nullptr)(); });
      entry.step = std::move(step);
      while (!is_stopped_ && !entries_.empty() && entries_.front().step) {
        // While it runs, its entry shows no step, so no other thread goes on.
        step = std::exchange(entries_.front().step, nullptr);
        unlocked(lock, [&] { std::exchange(step, nullptr)(); });
        entries_.pop_front();
        --started_;
        progress_.notify_all();
      }
      --working_;
      progress_.notify_all();
      return true;
    }

    template <class Action>
    void unlocked(std::unique_lock<std::mutex>& lock, Action action) {
      lock.unlock();
      try {
        action();
        lock.lock();
      } catch (...) {
        lock.lock();
        if (!failure_) failure_ = std::current_exception();
        is_stopped_ = true;
      }
    }

    std::mutex mutex_;
    std::condition_variable progress_;
    std::deque<Entry> entries_;
    std::size_t started_ = 0;
    std::size_t working_ = 0;
    bool is_stopped_ = false;
    std::exception_ptr failure_;
  };

  OrderedTasks::OrderedTasks() : state_(std::make_shared<State>()) {}

  OrderedTasks::~OrderedTasks() { state_->stop(); }

  void OrderedTasks::add(std::function<Step()> task) {
    state_->add(std::move(task));
    auto const threads = static_cast<std::size_t>(thread_count());
    if (threads > 1) enqueue([state = state_] { state->help(); });
    state_->wait_until_at_most(threads > 1 ? threads + 1 : 0);
  }

  void OrderedTasks::finish() { state_->wait_until_at_most(0); }
}  // namespace sluice::io
