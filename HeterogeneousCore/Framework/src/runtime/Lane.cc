#include "HeterogeneousCore/Framework/src/runtime/Lane.h"

#include "HeterogeneousCore/Device/interface/detail/NvtxRange.h"
#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace sluice::detail {
  Lane::Lane(JobState& job, std::size_t device, int number)
      : job_(job),
        device_(device),
        memory_(job.memory.for_stream(job.execution.devices[device])),
        recorder_(memory_.stream, memory_.device, memory_.pinned),
        parts_(job, recorder_, accounts_, device, number) {
    for (auto const& stage : job.schedule.stages) {
      accounts_.push_back({stage.module->name, accounts_.size(), {}});
      executors_.push_back(make_executor(parts_, stage));
    }
    if (job.execution.debug) recorder_.debug();
    recorder_.replay_repeats();
  }

  Lane::~Lane() { parts_.batch.destroy_lane_objects(); }

  void Lane::start(Work work) {
    SLUICE_ASSERT(!task_ && work.claim->events() > 0);
    work.claim_ended = job_.nanoseconds();
    work_ = std::move(work);
  }

  // Not in `start`, which is part of the job's serial work.
  void Lane::begin_claim() {
    retry_.start({std::move(work_.claim), work_.batch_number, work_.first_place});
    parts_.batch.results.clear();
    for (auto const& executor : executors_) executor->begin_claim();
    is_timed_ = parts_.profile.start_batch(work_.first_place, events());
    parts_.profile.charge_claim(work_.claim_began, work_.claim_ended);
    is_alone_ = false;
  }

  Task Lane::run_batch() {
    auto& batch = parts_.batch;
    retry_.begin_batch(std::exchange(is_evicted_, false));
    recorder_.begin_batch(batch.size(), is_timed_);
    parts_.downloads.begin_batch();
    for (auto const& executor : executors_) {
      co_await executor->run();
      parts_.profile.note_memory();
      parts_.profile.charge(batch.stage());
      batch.next_stage();
    }
    co_await parts_.waits.device();
    if (!retry_.accept_batch()) co_return;
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      if (!job_.schedule.stages[i].sees_events_once) parts_.profile.keep_stage(i);
    }
  }

  Lane::Outcome Lane::advance() noexcept {
    if (work_.claim) begin_claim();
    parts_.profile.resume();
    while (task_ || retry_.has_events_left()) {
      try {
        if (poll_error_) std::rethrow_exception(std::exchange(poll_error_, nullptr));
        DeviceGuard const guard(recorder_.stream().device());
        if (!go_on()) return Outcome::waits;
        end_batch();
      } catch (OutOfMemory const& error) {
        if (!is_alone_) {
          evict();
          return Outcome::starved;
        }
        make_room(error.what());
      } catch (...) {
        abandon_batch();
        retry_.fail_all();
      }
    }
    retry_.release_claim();
    parts_.conditions.clear();
    return Outcome::ended;
  }

  void Lane::run_alone() {
    is_alone_ = true;
    if (auto const* const sharers = job_.memory.sharers()) sharers_mark_ = sharers->mark();
    job_.evict();
  }

  void Lane::make_room(std::string const& cause) noexcept {
    auto* const sharers = job_.memory.sharers();
    bool const others_may_be_to_blame = sharers && !retry_.can_split() && !sharers->is_alone_since(sharers_mark_);
    if (!others_may_be_to_blame) retry_.split_or_fail(cause);
    evict();
    if (others_may_be_to_blame) {
      job_.evict();
      if (!sharers->await_others()) retry_.fail_claim(cause + ", and other jobs of the workspace hold memory");
    }
    run_alone();
  }

  bool Lane::go_on() {
    auto& waits = parts_.waits;
    bool has_waited = task_.has_value();
    auto const& task = has_waited ? *task_ : task_.emplace(run_batch());
    for (; !task.await_ready(); has_waited = false) {
      if (!has_waited && !(waits.is_for_device() && begin_wait())) return false;
      if (waits.is_for_device()) {
        parts_.downloads.receive();
        if (is_timed_) parts_.profile.receive_times();
      }
      waits.resume();
    }
    task.await_resume();
    return true;
  }

  /// Returns true if there is nothing to wait for.
  bool Lane::begin_wait() {
    if (recorder_.is_immediate()) return true;
    if (parts_.batch.stage() < accounts_.size()) parts_.profile.charge(parts_.batch.stage());
    {
      NvtxRange const range("issue");
      recorder_.issue();
    }
    parts_.profile.charge_issue();
    if (recorder_.stream().known_idle()) return true;
    ready_ = recorder_.stream().record();
    return false;
  }

  bool Lane::poll() noexcept {
    if (!parts_.waits.is_for_device()) return parts_.waits.is_sequencer_open();
    try {
      return recorder_.stream().has_reached(ready_);
    } catch (...) {
      poll_error_ = std::current_exception();
      return true;
    }
  }

  void Lane::end_batch() noexcept {
    task_.reset();
    parts_.downloads.clear();
    parts_.batch.end();
    recorder_.end_batch();
    for (auto const kind : {MemoryKind::device, MemoryKind::pinned}) {
      if (recorder_.memory(kind).take_outgrown()) memory_.release(kind);
    }
    ready_ = {};
  }

  void Lane::abandon_batch() noexcept {
    // Suspended modules and pending copies may be let go only once nothing runs that could touch them.
    recorder_.stream().drain();
    parts_.contexts.abandon();
    parts_.formatters.clear();
    parts_.waits.abandon();
    recorder_.take_failures();
    end_batch();
  }

  void Lane::evict() noexcept {
    abandon_batch();
    parts_.batch.forget_sizes();
    recorder_.forget_sizes();
    memory_.release();
    is_evicted_ = true;
  }

  void Lane::commit() {
    SLUICE_ASSERT(!task_ && !retry_.has_events_left());
    auto const& claim = retry_.claim();
    auto& profile = parts_.profile;
    if (claim.failure) throw Error("{}", *claim.failure);
    if (job_.schedule.has_writers || job_.schedule.tracks_runs) {
      profile.resume();
      parts_.batch.results.commit([&](std::size_t stage) { profile.charge(stage, "commit"); });
    }
    events_committed_ += claim.size;
    events_skipped_ += claim.skipped.size();
    for (auto const& [event, skipped] : claim.skipped) {
      if (job_.observer.on_skip) job_.observer.on_skip(skipped.failure);
    }
    profile.flush_trace();
  }

  void Lane::reset_counts() {
    events_committed_ = events_skipped_ = 0;
    recorder_.own_account().counts = {};
    for (auto& account : accounts_) account.counts = {};
    parts_.profile.reset();
  }

  void Lane::fill_in(Report& report) const {
    report.events_by_device[device_] += events_committed_;
    report.events_skipped += events_skipped_;
    report.counts += recorder_.counts();
    for (auto const& account : accounts_) {
      report.counts += account.counts;
      report.modules[account.number].counts += account.counts;
    }
    parts_.profile.add_to(report.modules);
  }
}  // namespace sluice::detail
