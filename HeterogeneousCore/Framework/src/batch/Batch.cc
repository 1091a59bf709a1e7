#include "HeterogeneousCore/Framework/src/batch/Batch.h"

#include "HeterogeneousCore/Utilities/interface/Assert.h"

namespace sluice::detail {
  Batch::Batch(JobState& job_state, Recorder& lane_recorder, std::deque<Account>& accounts)
      : job(job_state),
        recorder(lane_recorder),
        store(recorder, job.schedule.slot_sides, job.schedule.graph->products.size(), job.execution.debug),
        status(job.schedule.stages.size()),
        verdicts(*this),
        results(job),
        accounts_(accounts) {
    for (std::size_t i = 0; i < job.schedule.stages.size(); ++i) scratch_.emplace_back(recorder, MemoryKind::device);
  }

  void Batch::begin(ClaimState& claim, Index first, Index events) {
    SLUICE_ASSERT(events > 0 && first >= 0 && first + events <= claim.limit);
    claim_ = &claim;
    first_ = first;
    stage_ = 0;
    has_results_ = must_repeat_ = false;
    store.reset(events, claim.first_place + first);
    status.reset(events);
    verdicts.reset();
    results.begin_attempt();
    for (auto known = claim.skipped.lower_bound(first); known != claim.skipped.lower_bound(first + events); ++known) {
      status.fail(known->first - first);
    }
  }

  void Batch::end() noexcept {
    store.release_all();
    for (auto& arena : scratch_) arena.release();
  }

  void Batch::forget_sizes() noexcept {
    store.forget_sizes();
    for (auto& arena : scratch_) arena.forget_sizes();
  }

  void Batch::next_stage() {
    scratch().release();
    for (int const slot : current().releases) store.arena(slot).release();
    ++stage_;
  }

  void Batch::withdraw_absent(std::size_t of_stage) {
    for (auto const* const output : job.schedule.stages[of_stage].module->object->outputs) {
      store.withdraw(output->product, status.absent(of_stage));
    }
  }

  std::string Batch::describe_event(Index event) {
    auto const id = store.ids()[event];
    std::string origin;
    if (id.input < job.inputs.size()) {
      auto const& file = job.inputs[id.input];
      origin = id.line > 0 ? fmt::format(" ({}:{})", file, id.line) : fmt::format(" ({})", file);
    } else if (auto const name =
                   static_cast<Source const&>(*job.schedule.stages.front().module->object).name_of_input(id.input);
               !name.empty()) {
      origin = fmt::format(" ({})", name);
    }
    return fmt::format("{}event {}{}", id.has_run ? fmt::format("run {}, ", id.run) : "", id.number, origin);
  }

  std::string Batch::describe(Index event, std::size_t of_stage, std::string_view cause) {
    return fmt::format("module '{}', {}: {}", job.schedule.stages[of_stage].module->name, describe_event(event), cause);
  }

  void Batch::fail(Index event, std::size_t of_stage, std::string_view cause) {
    if (!status.is_alive(event)) return;
    if (job.execution.skips_failed_events) {
      claim_->skipped[first_ + event] = {describe(event, of_stage, cause),
                                         of_stage > 0 || stage_ > 0 ? std::optional(store.ids()[event]) : std::nullopt};
      status.fail(event);
      must_repeat_ |= has_results_;
    } else {
      claim_->failure = describe(event, of_stage, cause);
      claim_->limit = first_ + event;
      status.fail_from(event);
    }
  }

  void Batch::fail_by_exception(Index event, std::size_t of_stage) {
    try {
      throw;
    } catch (OutOfMemory const&) {
      throw;
    } catch (DeviceError const& error) {
      // Only this event's command was running.
      if (job.execution.debug) claim_->located_fault = describe(event, of_stage, error.what());
      throw;
    } catch (...) {
      fail(event, of_stage, current_exception_text());
    }
  }

  void* Batch::lane_object(LaneLocalMaker const& local) {
    auto& object = lane_objects_[&local];
    if (!object) object = local.make(recorder.stream().device());
    return object.get();
  }

  void Batch::destroy_lane_objects() {
    if (lane_objects_.empty()) return;
    make_current(recorder.stream().device());
    lane_objects_.clear();
    make_current(job.execution.devices.front());
  }
}  // namespace sluice::detail
