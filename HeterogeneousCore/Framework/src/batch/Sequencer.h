#pragma once

#include <atomic>
#include <cstdint>

namespace sluice::detail {
  /// Lets batches in one at a time, in the order of their numbers; a restarted one may come again. Nobody blocks at it:
  /// a lane that finds it shut is polled, as if it waited for its device.
  class Sequencer {
   public:
    bool is_open(std::uint64_t batch) const { return next_ >= batch && !occupied_; }
    bool try_enter(std::uint64_t batch) { return next_ >= batch && !occupied_.exchange(true); }
    void leave() { occupied_ = false; }

    /// The batch after this one may enter. All earlier ones must have passed.
    void pass(std::uint64_t batch) { next_.compare_exchange_strong(batch, batch + 1); }

   private:
    std::atomic<std::uint64_t> next_{0};
    std::atomic<bool> occupied_{false};
  };
}  // namespace sluice::detail
