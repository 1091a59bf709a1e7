#include "HeterogeneousCore/Framework/src/products/MemorySharers.h"

#include <chrono>
#include <thread>

#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice::detail {
  namespace {
    constexpr std::chrono::milliseconds nap{1};
    constexpr std::chrono::seconds longest_standstill{30};
  }  // namespace

  void MemorySharers::change(int jobs) {
    std::scoped_lock const lock(mutex_);
    running_ += jobs;
    ++changes_;
    if (jobs < 0) ++ended_;
  }

  std::uint64_t MemorySharers::mark() const {
    std::scoped_lock const lock(mutex_);
    return changes_;
  }

  bool MemorySharers::is_alone_since(std::uint64_t mark) const {
    std::scoped_lock const lock(mutex_);
    return running_ == 1 && changes_ == mark;
  }

  bool MemorySharers::await_others() {
    using Clock = std::chrono::steady_clock;
    std::unique_lock lock(mutex_);
    --running_;
    ++changes_;
    auto const ended = ended_;
    auto progress = progress_.load(std::memory_order_relaxed);
    auto deadline = Clock::now() + longest_standstill;
    bool gives_up = false;
    while (running_ > 0 && ended_ == ended && !gives_up) {
      lock.unlock();
      std::this_thread::sleep_for(nap);
      if (auto const now = progress_.load(std::memory_order_relaxed); now != progress) {
        progress = now;
        deadline = Clock::now() + longest_standstill;
      }
      gives_up = interrupted() || Clock::now() > deadline;
      lock.lock();
    }
    ++running_;
    ++changes_;
    return !gives_up;
  }
}  // namespace sluice::detail
