#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/src/batch/JobState.h"
#include "HeterogeneousCore/Framework/src/graph/ModuleErrors.h"
#include "HeterogeneousCore/Framework/src/results/BatchResults.h"

namespace sluice::detail {
  /// The events in a lane, and what has become of each. An attempt takes some of them through all stages: the first
  /// has them all, and others follow when memory runs out or a failed event has left traces.
  class Batch {
   public:
    /// A flag that a module has had brought to the host; null if it has rejected the event there.
    struct Verdict {
      Index event;
      bool const* keeps;
    };

    /// Of the present attempt.
    struct StageState {
      explicit StageState(Recorder& recorder) : scratch(recorder, MemoryKind::device) {}

      Arena scratch;
      bool lacks_events = false;  ///< Some of its events are absent.
      bool undecided = false;     ///< Some of its verdicts have yet to arrive.
      Index events_run = 0;
      Index rejected = 0;
    };

    Batch(JobState& job_state, std::size_t device_place, Recorder& lane_recorder, std::deque<Account>& lane_accounts);

    void start(Index events);
    /// Over at most `events` from `first` on.
    void begin_attempt(Index events);

    bool has_events_left() const { return first < limit_; }

    Stage const& current() const { return schedule.stages[stage]; }
    /// For commands of the present stage, which start when all earlier ones have finished.
    void begin_section() { recorder.begin_section(accounts[stage], &states[stage].scratch); }

    /// Finds the events that the present stage runs on. The verdicts of its makers must have arrived.
    void choose_events();
    /// The present stage leaves out the events before this one.
    void pass_over(Index event);

    bool is_alive(Index event) const { return event < end && absent_[event] == 0; }
    /// Whether the stage runs, or has run and kept the event.
    bool is_present(std::size_t of_stage, Index event) const { return is_alive(event) && row(of_stage)[event] == 0; }

    /// Calls `f(event)` for those of the present stage; `f` may fail them.
    template <class F>
    void for_each_event(Index from, Index to, F f) const {
      auto const* const dropped = absent_.data();
      auto const* const absent = row(stage);
      for (Index event = from; event < to && event < end; ++event) {
        if ((dropped[event] | absent[event]) == 0) f(event);
      }
    }

    template <class F>
    void for_each_event(F f) const {
      for_each_event(first, end, f);
    }

    void reject(std::size_t of_stage, Index event);

    /// Drops the event. Unless failures are skipped, all later ones go too; earlier ones go on, since they may yet
    /// fail.
    void fail(Index event, std::size_t of_stage, std::string_view cause);

    /// The same, with the exception being handled. `OutOfMemory` and `DeviceError` are thrown on: whoever met them may
    /// be innocent.
    void fail_by_exception(Index event, std::size_t of_stage);

    JobState& job;
    Schedule const& schedule;
    std::size_t const device;  ///< Its place among the job's.
    Recorder& recorder;
    std::deque<Account>& accounts;  ///< By stage.
    ProductStore store;
    BatchResults results;
    std::deque<StageState> states;
    std::map<LaneLocalMaker const*, std::shared_ptr<void>> lane_objects;

    Index size = 0;
    std::optional<std::string> failure;       ///< Of the earliest event, if it ends the job.
    std::optional<std::string> pinned_fault;  ///< A device fault, with the event that debugging has tied it to.
    std::map<Index, std::string> skipped;

    // The present attempt:
    Index first = 0;
    Index end = 0;
    std::size_t stage = 0;
    std::vector<Verdict> verdicts;  ///< Of the present stage.
    bool has_results = false;       ///< In which an event that fails from now on may have a share.
    bool is_spoilt = false;         ///< One did.

   private:
    std::uint8_t* row(std::size_t of_stage) { return absent_.data() + of_stage * size; }
    std::uint8_t const* row(std::size_t of_stage) const { return absent_.data() + of_stage * size; }
    std::string describe(Index event, std::size_t of_stage, std::string_view cause);

    Index limit_ = 0;  ///< The failed event, or else the size.
    /// By stage and event: it is skipped or rejected there. The source's row has the failed ones, and outlasts
    /// attempts.
    std::vector<std::uint8_t> absent_;
  };
}  // namespace sluice::detail
