#pragma once

#include <chrono>
#include <deque>

#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Framework/src/batch/Sequencer.h"
#include "HeterogeneousCore/Framework/src/products/Conditions.h"
#include "HeterogeneousCore/Framework/src/products/JobMemory.h"
#include "HeterogeneousCore/Framework/src/results/Runs.h"

namespace sluice::detail {
  /// What the lanes of a job have in common.
  struct JobState {
    JobState(Schedule const& job_schedule, Execution const& job_execution, std::vector<std::string> job_inputs,
             JobObserver const& job_observer, Journal* part_journal, JobMemory& job_memory);

    /// For another job, after one that has not failed and has no conditions.
    void restart();

    /// Gives back all device memory that no lane holds. No lane may be in an attempt.
    void evict();

    /// Lets the next batch through wherever this one, which has ended, did not get to.
    void pass_sequencers(std::uint64_t batch);

    std::int64_t nanoseconds() const {
      return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    }

    Schedule const& schedule;
    Execution const& execution;
    std::vector<std::string> const inputs;
    JobObserver const& observer;
    Journal* journal;  ///< Null unless this is one part of a job.
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    JobMemory& memory;
    Conditions conditions;
    Runs runs;
    /// By stage. The source's is for runs and conditions; of the others, only serial stages use theirs.
    std::deque<Sequencer> sequencers;
  };
}  // namespace sluice::detail
