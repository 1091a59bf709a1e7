#include "HeterogeneousCore/Framework/src/runtime/Retry.h"

#include <algorithm>

namespace sluice::detail {
  void Retry::start(ClaimState claim) {
    claim_ = std::move(claim);
    claim_.size = claim_.limit = batch_size_ = claim_.claim->events();
    first_ = 0;
    has_ended_ = false;
    device_fault_.reset();
  }

  void Retry::begin_batch(bool is_fresh) {
    began_fresh_ = is_fresh;
    batch_.begin(claim_, first_, std::min(batch_size_, claim_.limit - first_));
  }

  bool Retry::accept_batch() {
    if (batch_.must_repeat()) return false;
    batch_.results.keep_attempt();
    first_ += batch_.status.end();
    return true;
  }

  void Retry::split_or_fail(std::string const& cause) {
    if (can_split()) {
      batch_size_ = divide_up(batch_.status.end(), 2);
    } else if (began_fresh_ && batch_.status.is_alive(0)) {
      batch_.fail(0, failed_stage(), cause);
    } else if (began_fresh_ && !claim_.failure) {
      // Even without its event the batch does not fit.
      fail_claim(cause);
    }
  }

  void Retry::fail_claim(std::string const& cause) {
    claim_.failure = fmt::format("module '{}': {}", accounts_[failed_stage()].name, cause);
    has_ended_ = true;
  }

  /// A fault shows in whichever call comes next, in any lane, so any module that uses the device may be its cause.
  std::string Retry::suspects() const {
    std::string names;
    for (auto const& account : accounts_) {
      auto const& module = *batch_.job.schedule.stages[account.number].module->object;
      if (account.counts.launches_recorded == 0 &&
          std::ranges::count(module.inputs, Side::device, &InputPort::side) == 0 &&
          std::ranges::count(module.outputs, Side::device, &OutputPort::side) == 0) {
        continue;
      }
      names += fmt::format("{} '{}'", names.empty() ? "; the modules on the device:" : ",", account.name);
    }
    return names;
  }

  void Retry::fail_all() {
    auto const cause = current_exception_text();
    bool const had_events_left = has_events_left();
    has_ended_ = true;
    try {
      throw;
    } catch (DeviceError const&) {
      // It goes before an event's own failure, unless no earlier event was under way.
      if (claim_.failure && !had_events_left) return;
      claim_.failure = device_fault_ = claim_.located_fault.value_or(fmt::format(
          "in the batch of {} events from place {}: {}{}{}", claim_.size, claim_.first_place, cause, suspects(),
          batch_.job.execution.debug ? "" : "; --debug finds the module, the kernel and the event"));
    } catch (...) {
      if (!claim_.failure) claim_.failure = cause;
    }
  }
}  // namespace sluice::detail
