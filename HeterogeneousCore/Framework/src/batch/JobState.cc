#include "HeterogeneousCore/Framework/src/batch/JobState.h"

#include <algorithm>

namespace sluice::detail {
  JobState::JobState(Schedule const& job_schedule, Execution const& job_execution, std::vector<std::string> job_inputs,
                     JobObserver const& job_observer, Journal* part_journal, JobMemory& job_memory)
      : schedule(job_schedule),
        execution(job_execution),
        inputs(std::move(job_inputs)),
        observer(job_observer),
        journal(part_journal),
        memory(job_memory),
        conditions(schedule),
        runs(schedule, journal ? Role::part : Role::whole, journal),
        sequencers(schedule.stages.size()) {
    if (std::ranges::none_of(schedule.stages, &Stage::condition)) return;
    for (auto const device : execution.devices) conditions.uploaders.emplace_back(memory.for_stream(device));
  }

  void JobState::restart() {
    start = std::chrono::steady_clock::now();
    runs.restart();
    if (schedule.orders_batches || schedule.has_serial_stages) sequencers = std::deque<Sequencer>(sequencers.size());
  }

  void JobState::evict() {
    conditions.evict();
    memory.release();
  }

  void JobState::pass_sequencers(std::uint64_t batch) {
    if (schedule.orders_batches) sequencers.front().pass(batch);
    if (!schedule.has_serial_stages) return;
    for (std::size_t stage = 1; stage < sequencers.size(); ++stage) {
      if (schedule.stages[stage].is_serial) sequencers[stage].pass(batch);
    }
  }
}  // namespace sluice::detail
