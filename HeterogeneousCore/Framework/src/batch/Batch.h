#pragma once

#include <deque>
#include <map>

#include "HeterogeneousCore/Framework/src/batch/BatchResults.h"
#include "HeterogeneousCore/Framework/src/batch/ClaimState.h"
#include "HeterogeneousCore/Framework/src/batch/EventStatus.h"
#include "HeterogeneousCore/Framework/src/batch/Verdicts.h"
#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"

namespace sluice::detail {
  /// The events that go through the stages together, counted from 0: their products, status and results.
  /// They are a whole claim, or on a retry a part of it.
  class Batch {
   public:
    /// `accounts` has one for each stage.
    Batch(JobState& job_state, Recorder& lane_recorder, std::deque<Account>& accounts);

    /// Takes that many of the claim's events, from `first` on.
    void begin(ClaimState& claim, Index first, Index events);
    /// Frees all that it holds. Its commands must have run.
    void end() noexcept;
    /// Has the next batch ask for no more memory than it needs.
    void forget_sizes() noexcept;

    ClaimState const& claim() const { return *claim_; }
    /// The place of its first event in the claim.
    Index first() const { return first_; }
    Index size() const { return status.size(); }

    std::size_t stage() const { return stage_; }
    Stage const& current() const { return job.schedule.stages[stage_]; }
    Arena& scratch() { return scratch_[stage_]; }
    /// Frees what no later stage reads.
    void next_stage();

    /// For commands of the present stage, which start when all earlier ones have finished.
    void begin_section() { recorder.begin_section(accounts_[stage_], &scratch_[stage_]); }

    /// For the report, where one copy stands for those of further events.
    void count_copies(Index events) { accounts_[stage_].counts.copies_recorded += events; }

    /// An event's place in the job.
    std::uint64_t place_of(Index event) const { return claim_->first_place + first_ + event; }
    /// Like "run 1, event 7 (hits.csv:12)".
    std::string describe_event(Index event);

    bool is_present(Index event) const { return status.is_present(stage_, event); }

    /// Calls `f(event)` for those of the present stage; `f` may fail them.
    template <class F>
    void for_each_event(F f) const {
      status.for_each(stage_, 0, size(), f);
    }

    /// Drops the event. Unless failures are skipped, all later ones go too; earlier ones go on, since they may yet
    /// fail.
    void fail(Index event, std::size_t of_stage, std::string_view cause);
    void fail(Index event, std::string_view cause) { fail(event, stage_, cause); }

    /// The same, with the exception being handled. `OutOfMemory` and `DeviceError` are thrown on: whoever met them may
    /// be innocent.
    void fail_by_exception(Index event, std::size_t of_stage);
    void fail_by_exception(Index event) { fail_by_exception(event, stage_); }

    /// Takes the stage's products from the events that it lacks.
    void withdraw_absent(std::size_t of_stage);

    /// From now on, an event that fails may have a share in an accumulator or in a writer's bytes.
    void note_results() { has_results_ = true; }
    /// An event failed after that, so the batch must run again without it.
    bool must_repeat() const { return must_repeat_; }

    void* lane_object(LaneLocalMaker const& local);
    void destroy_lane_objects();

    JobState& job;
    Recorder& recorder;
    ProductStore store;
    EventStatus status;
    Verdicts verdicts;
    BatchResults results;

   private:
    std::string describe(Index event, std::size_t of_stage, std::string_view cause);

    std::deque<Account>& accounts_;
    std::deque<Arena> scratch_;  ///< By stage, since each learns its own sizes.
    std::map<LaneLocalMaker const*, std::shared_ptr<void>> lane_objects_;
    ClaimState* claim_ = nullptr;
    Index first_ = 0;
    std::size_t stage_ = 0;
    bool has_results_ = false;
    bool must_repeat_ = false;
  };
}  // namespace sluice::detail
