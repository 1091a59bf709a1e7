// What a lane does when its attempt cannot go on.

#include <algorithm>

#include "HeterogeneousCore/Framework/src/runtime/Lane.h"

namespace sluice::detail {
  namespace {
    /// A fault shows in whichever call comes next, in any lane, so any module that uses the device may be its cause.
    std::string suspects(std::deque<Account> const& accounts, Schedule const& schedule) {
      std::string names;
      for (auto const& account : accounts) {
        auto const& module = *schedule.stages[account.number].module->object;
        if (account.counts.launches_recorded == 0 &&
            std::ranges::count(module.inputs, Side::device, &InputPort::side) == 0 &&
            std::ranges::count(module.outputs, Side::device, &OutputPort::side) == 0) {
          continue;
        }
        names += fmt::format("{} '{}'", names.empty() ? "; the modules on the device:" : ",", account.name);
      }
      return names;
    }
  }  // namespace

  void Lane::abandon_attempt() noexcept {
    // Suspended modules and pending copies may be let go only once nothing runs that could touch them.
    recorder_.stream().drain();
    module_run_.abandon();
    recorder_.take_failures();
    leave_sequencer(false);
    awaited_sequencer_ = nullptr;
    waited_ = false;
    release_attempt();
  }

  void Lane::evict() noexcept {
    abandon_attempt();
    batch_.store.forget_sizes();
    for (auto& state : batch_.states) state.scratch.forget_sizes();
    recorder_.forget_sizes();
    memory_.release();
    evicted_ = true;
    if (next_ != Next::finish) next_ = batch_.has_events_left() ? Next::fill : Next::finish;
  }

  void Lane::refuse_repeat() {
    if (std::exchange(started_[batch_.stage], batch_.end) <= batch_.first) return;
    throw Error(
        "module '{}' is serial, and would see the events from place {} again, because {}; if it carries nothing from "
        "one event to the next, have its `may_repeat_events` return true",
        accounts_[batch_.stage].name, work_.first_place + batch_.first,
        batch_.skipped.empty() ? "memory ran out"
                               : "one that had added to a result was skipped: " + batch_.skipped.rbegin()->second);
  }

  void Lane::split_or_fail(std::string const& cause) {
    Index const events = batch_.end - batch_.first;
    if (events > 1) {
      attempt_size_ = divide_up(events, 2);
    } else if (began_without_memory_ && batch_.is_alive(batch_.first)) {
      batch_.fail(batch_.first, std::min(batch_.stage, accounts_.size() - 1), cause);
    } else if (began_without_memory_ && !batch_.failure) {
      // Even without its event the attempt does not fit.
      batch_.failure =
          fmt::format("module '{}': {}", accounts_[std::min(batch_.stage, accounts_.size() - 1)].name, cause);
      next_ = Next::finish;
    }
    evict();
    job_.evict();
  }

  void Lane::fail_whole_batch() {
    auto const cause = current_exception_text();
    abandon_attempt();
    next_ = Next::finish;
    try {
      throw;
    } catch (DeviceError const&) {
      // It goes before an event's own failure, unless no earlier event was under way.
      if (batch_.failure && !batch_.has_events_left()) return;
      batch_.failure = device_fault_ = batch_.pinned_fault.value_or(
          fmt::format("in the batch of {} events from place {}: {}{}{}", batch_.size, work_.first_place, cause,
                      suspects(accounts_, batch_.schedule),
                      job_.execution.debug ? "" : "; --debug finds the module, the kernel and the event"));
    } catch (...) {
      if (!batch_.failure) batch_.failure = cause;
    }
  }
}  // namespace sluice::detail
