#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

#include <utility>

namespace sluice {
  namespace {
    std::atomic<bool> process_stop_flag{false};
    static_assert(std::atomic<bool>::is_always_lock_free);

    thread_local detail::StopScope::Flag const* job_stop_flag = nullptr;
  }  // namespace

  bool interrupted() noexcept {
    return process_stop_flag.load(std::memory_order_relaxed) || (job_stop_flag && *job_stop_flag);
  }

  namespace detail {
    bool set_interrupted(bool value) noexcept { return process_stop_flag.exchange(value, std::memory_order_relaxed); }

    StopScope::StopScope(Flag const* flag) noexcept : outer_(std::exchange(job_stop_flag, flag)) {}

    StopScope::~StopScope() { job_stop_flag = outer_; }

    StopScope::Flag const* StopScope::current() noexcept { return job_stop_flag; }
  }  // namespace detail
}  // namespace sluice
