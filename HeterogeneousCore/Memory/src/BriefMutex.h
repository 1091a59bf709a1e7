#pragma once

#include <atomic>
#include <mutex>

namespace sluice::detail {
  /// For a lock that is nearly always held for far less time than it takes to sleep and wake. It first tries again for
  /// some tens of microseconds, less and less often, which also lets its holder keep the data in its cache.
  class BriefMutex {
   public:
    void lock() {
      constexpr int longest_pause = 1 << 16;
      for (int pause = 64; pause <= longest_pause; pause *= 2) {
        if (mutex_.try_lock()) return;
        for (int i = 0; i < pause; ++i) std::atomic_signal_fence(std::memory_order_seq_cst);
      }
      mutex_.lock();
    }

    void unlock() { mutex_.unlock(); }

   private:
    std::mutex mutex_;
  };
}  // namespace sluice::detail
