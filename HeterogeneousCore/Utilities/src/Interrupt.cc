#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

#include <atomic>

namespace sluice {
  namespace {
    std::atomic<bool> flag{false};
    static_assert(std::atomic<bool>::is_always_lock_free);
  }  // namespace

  bool interrupted() noexcept { return flag.load(std::memory_order_relaxed); }

  bool detail::set_interrupted(bool value) noexcept { return flag.exchange(value, std::memory_order_relaxed); }
}  // namespace sluice
