#include "HeterogeneousCore/Framework/src/SharedState.h"

#include <algorithm>

#include "HeterogeneousCore/Memory/interface/ReservedResource.h"

namespace sluice::detail {
  SharedState::SharedState(Schedule const& job_schedule, Execution const& job_execution,
                           std::vector<std::string> job_inputs, JobObserver const& job_observer)
      : schedule(job_schedule),
        execution(job_execution),
        inputs(std::move(job_inputs)),
        observer(job_observer),
        conditions(schedule),
        runs(schedule),
        turnstiles(schedule.stages.size()) {
    bool const has_conditions = std::ranges::any_of(schedule.stages, &Stage::condition);
    for (auto const device : execution.devices) {
      upstreams.push_back(
          {std::make_shared<ReservedResource>(device, MemoryKind::device, execution.reserve_device_bytes),
           std::make_shared<ReservedResource>(device, MemoryKind::pinned, execution.reserve_pinned_bytes)});
      if (has_conditions) conditions.uploaders.emplace_back(upstreams.back().device, upstreams.back().pinned);
    }
  }

  void SharedState::pass_turnstiles(std::uint64_t batch) {
    if (schedule.needs_admission) turnstiles.front().pass(batch);
    for (std::size_t stage = 1; stage < turnstiles.size(); ++stage) {
      if (schedule.stages[stage].is_serial()) turnstiles[stage].pass(batch);
    }
  }
}  // namespace sluice::detail
