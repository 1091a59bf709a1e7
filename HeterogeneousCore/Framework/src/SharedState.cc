#include "HeterogeneousCore/Framework/src/SharedState.h"

#include <algorithm>

namespace sluice::detail {
  SharedState::SharedState(Schedule const& job_schedule, Execution const& job_execution,
                           std::vector<std::string> job_inputs, JobObserver const& job_observer, Journal* part_journal)
      : schedule(job_schedule),
        execution(job_execution),
        inputs(std::move(job_inputs)),
        observer(job_observer),
        journal(part_journal),
        memory(execution),
        conditions(schedule),
        runs(schedule, journal ? Role::part : Role::whole, journal),
        turnstiles(schedule.stages.size()) {
    if (std::ranges::none_of(schedule.stages, &Stage::condition)) return;
    for (auto const device : execution.devices) conditions.uploaders.emplace_back(device, memory.for_stream(device));
  }

  void SharedState::evict() {
    conditions.evict();
    memory.release();
  }

  void SharedState::pass_turnstiles(std::uint64_t batch) {
    if (schedule.needs_admission) turnstiles.front().pass(batch);
    if (!schedule.has_serial_stages) return;
    for (std::size_t stage = 1; stage < turnstiles.size(); ++stage) {
      if (schedule.stages[stage].is_serial()) turnstiles[stage].pass(batch);
    }
  }
}  // namespace sluice::detail
