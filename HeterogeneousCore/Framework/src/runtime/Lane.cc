#include "HeterogeneousCore/Framework/src/runtime/Lane.h"

#include <algorithm>
#include <utility>

#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace sluice::detail {
  Lane::Lane(JobState& shared, std::size_t device, int number)
      : job_(shared),
        memory_(shared.memory.for_stream(shared.execution.devices[device])),
        recorder_(memory_.stream, memory_.device, memory_.pinned),
        batch_(shared, device, recorder_, accounts_),
        profile_(batch_, number) {
    for (auto const& stage : shared.schedule.stages) accounts_.push_back({stage.module->name, accounts_.size(), {}});
    if (shared.execution.debug) recorder_.debug();
    recorder_.replay_repeats();
  }

  Lane::~Lane() {
    if (batch_.lane_objects.empty()) return;
    make_current(recorder_.stream().device());
    batch_.lane_objects.clear();
    make_current(job_.execution.devices.front());
  }

  void Lane::start(Work work) {
    SLUICE_ASSERT(next_ == Next::finish && work.claim->events() > 0);
    work.claim_ended = job_.nanoseconds();
    work_ = std::move(work);
    next_ = Next::begin;
  }

  // Not in `start`, which is part of the job's serial work.
  void Lane::begin() {
    batch_.start(work_.claim->events());
    admission_.start(std::move(work_.claim), work_.first_place);
    timed_ = profile_.start_batch(work_.first_place);
    profile_.charge_claim(work_.claim_began, work_.claim_ended);
    profile_.resume();
    alone_ = false;
    attempt_size_ = batch_.size;
    consumed_.assign(accounts_.size(), 0);
    started_.assign(accounts_.size(), 0);
    device_fault_.reset();
    next_ = Next::fill;
  }

  Lane::Outcome Lane::advance() noexcept {
    if (next_ != Next::begin) profile_.resume();
    while (next_ != Next::finish) {
      try {
        if (poll_error_) std::rethrow_exception(std::exchange(poll_error_, nullptr));
        DeviceGuard const guard(recorder_.stream().device());
        while (next_ != Next::finish) {
          if (!step()) return Outcome::waits;
        }
      } catch (OutOfMemory const& error) {
        if (!alone_) {
          evict();
          return Outcome::starved;
        }
        split_or_fail(error.what());
      } catch (...) {
        fail_whole_batch();
      }
    }
    admission_.finish();
    return Outcome::ended;
  }

  bool Lane::step() {
    if (std::exchange(waited_, false)) {
      arrived_stages_ = batch_.stage;
      arrivals_.receive();
      if (timed_) profile_.receive_times();
    }
    switch (next_) {
      case Next::begin:
        begin();
        return true;
      case Next::fill:
        fill();
        return true;
      case Next::admit:
        return admit();
      case Next::enter_stage:
        if (batch_.stage == accounts_.size()) {
          next_ = Next::end_attempt;
          return begin_wait();
        }
        next_ = Next::gather;
        return std::ranges::none_of(batch_.current().makers,
                                    [&](auto maker) { return batch_.states[maker].undecided; }) ||
               begin_wait();
      case Next::gather:
        return gather();
      case Next::start_module:
        return start_module();
      case Next::resume_module: {
        NvtxRange const range(accounts_[batch_.stage].name.c_str());
        module_run_.resume();
        return after_module();
      }
      case Next::leave_stage:
        leave_stage();
        return true;
      default:
        end_attempt();
        return true;
    }
  }

  void Lane::fill() {
    NvtxRange const range(accounts_.front().name.c_str());
    began_without_memory_ = std::exchange(evicted_, false);
    arrived_stages_ = 0;
    batch_.begin_attempt(attempt_size_);
    recorder_.begin_batch(batch_.first, batch_.end, timed_);
    batch_.choose_events();
    admission_.fill();
    if (batch_.current().device_source) module_run_.start(0);
    next_ = admission_.is_due() ? Next::admit : Next::leave_stage;
    if (next_ == Next::admit) profile_.charge(0);
  }

  bool Lane::admit() {
    if (!enter_sequencer()) return false;
    admission_.admit([&](std::size_t stage) { profile_.charge(stage); });
    next_ = Next::leave_stage;
    return true;
  }

  bool Lane::gather() {
    auto const& stage = batch_.current();
    if (stage.runs_once) batch_.pass_over(consumed_[batch_.stage]);
    batch_.choose_events();
    if (stage.condition) {
      admission_.lend_conditions();
      next_ = Next::leave_stage;
      return true;
    }
    next_ = Next::start_module;
    bool const downloads = transfers_.before();
    bool const awaits = std::ranges::any_of(stage.awaited, [&](auto maker) { return maker >= arrived_stages_; });
    return !(downloads || awaits || lacks_sizes()) || batch_.states[batch_.stage].events_run == 0 || begin_wait();
  }

  bool Lane::lacks_sizes() {
    bool lacks = false;
    for (auto const& sized : batch_.current().sized) {
      if (sized.second < arrived_stages_) continue;
      batch_.for_each_event(
          [&](Index event) { lacks |= batch_.store.extent(sized.first, event).device_pointer() != nullptr; });
    }
    return lacks;
  }

  bool Lane::start_module() {
    auto const& stage = batch_.current();
    if (stage.is_serial() && !enter_sequencer()) return false;
    if (stage.forbids_repeat) refuse_repeat();
    NvtxRange const range(accounts_[batch_.stage].name.c_str());
    if (!stage.module->object->accumulators.empty()) {
      batch_.begin_section();
      batch_.has_results = true;
      batch_.results.open_accumulators(stage, recorder_);
    }
    native_calls_before_module_ = recorder_.native_calls();
    module_run_.start(consumed_[batch_.stage]);
    return after_module();
  }

  bool Lane::after_module() {
    next_ = module_run_.suspended() ? Next::resume_module : Next::leave_stage;
    // A serial module's native calls are part of it, and must be over before another lane has its turn.
    bool const holds_turn = entered_sequencer_ && recorder_.native_calls() != native_calls_before_module_;
    return !(module_run_.suspended() || holds_turn) || begin_wait();
  }

  void Lane::leave_stage() {
    auto const& stage = batch_.current();
    leave_sequencer(batch_.end == batch_.size);
    if (stage.runs_once) {
      consumed_[batch_.stage] = std::max(consumed_[batch_.stage], batch_.end);
      profile_.keep_stage(batch_.stage);
    }
    if (stage.writer) batch_.has_results = true;
    if (!stage.module->object->accumulators.empty()) {
      batch_.begin_section();
      batch_.results.close_accumulators(stage, recorder_);
    }
    arrivals_.take_verdicts();
    transfers_.after();
    profile_.note_memory();
    batch_.states[batch_.stage].scratch.release();
    for (int const slot : stage.releases) batch_.store.arena(slot).release();
    profile_.charge(batch_.stage++);
    next_ = Next::enter_stage;
  }

  void Lane::end_attempt() {
    if (!batch_.is_spoilt) {
      batch_.results.keep_attempt();
      for (std::size_t i = 0; i < accounts_.size(); ++i) {
        if (!batch_.schedule.stages[i].runs_once) profile_.keep_stage(i);
      }
      batch_.first = batch_.end;
    }
    release_attempt();
    next_ = batch_.has_events_left() ? Next::fill : Next::finish;
  }

  bool Lane::begin_wait() {
    waited_ = true;
    if (recorder_.stream().device().backend() == Backend::cpu) return true;
    if (batch_.stage < accounts_.size()) profile_.charge(batch_.stage);
    {
      NvtxRange const range("issue");
      recorder_.issue();
    }
    profile_.charge_issue();
    if (recorder_.stream().known_idle()) return true;
    ready_ = recorder_.stream().record();
    return false;
  }

  bool Lane::enter_sequencer() {
    auto& sequencer = job_.sequencers[batch_.stage];
    bool const entered = sequencer.try_enter(work_.batch_number);
    entered_sequencer_ = entered ? &sequencer : nullptr;
    awaited_sequencer_ = entered ? nullptr : &sequencer;
    return entered;
  }

  void Lane::leave_sequencer(bool passes) noexcept {
    if (!entered_sequencer_) return;
    entered_sequencer_->leave();
    if (passes) entered_sequencer_->pass(work_.batch_number);
    entered_sequencer_ = nullptr;
  }

  bool Lane::poll() noexcept {
    if (awaited_sequencer_) return awaited_sequencer_->is_open(work_.batch_number);
    try {
      return recorder_.stream().has_reached(ready_);
    } catch (...) {
      poll_error_ = std::current_exception();
      return true;
    }
  }

  void Lane::release_attempt() noexcept {
    arrivals_.clear();
    transfers_.end_attempt();
    batch_.store.release_all();
    for (auto& state : batch_.states) state.scratch.release();
    recorder_.end_batch();
    for (auto const kind : {MemoryKind::device, MemoryKind::pinned}) {
      if (recorder_.memory(kind).take_outgrown()) memory_.release(kind);
    }
    ready_ = {};
  }

  void Lane::commit() {
    SLUICE_ASSERT(next_ == Next::finish && !entered_sequencer_);
    if (batch_.failure) throw Error("{}", *batch_.failure);
    if (job_.schedule.has_writers || job_.schedule.tracks_runs) {
      profile_.resume();
      batch_.results.commit([&](std::size_t stage) { profile_.charge(stage, "commit"); });
    }
    events_committed_ += batch_.size;
    events_skipped_ += batch_.skipped.size();
    for (auto const& [event, failure] : batch_.skipped) {
      if (job_.observer.on_skip) job_.observer.on_skip(failure);
    }
    profile_.flush_trace();
  }

  void Lane::reset_counts() {
    events_committed_ = events_skipped_ = 0;
    recorder_.own_account().counts = {};
    for (auto& account : accounts_) account.counts = {};
    profile_.reset();
  }

  void Lane::fill_in(Report& report) const {
    report.events_by_device[batch_.device] += events_committed_;
    report.events_skipped += events_skipped_;
    report.counts += recorder_.counts();
    for (auto const& account : accounts_) report.counts += account.counts;
    profile_.add_to(report.modules);
  }
}  // namespace sluice::detail
