#pragma once

#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/ProductStore.h"
#include "HeterogeneousCore/Framework/src/ModuleErrors.h"
#include "HeterogeneousCore/Framework/src/Schedule.h"
#include "HeterogeneousCore/Launch/interface/Recorder.h"

namespace sluice::detail {
  /// The events in a lane, and the failure of the earliest one that has failed.
  struct Batch {
    Batch(Schedule const& job_schedule, std::vector<std::string> const& job_inputs, Recorder& lane_recorder)
        : schedule(job_schedule),
          inputs(job_inputs),
          recorder(lane_recorder),
          store(lane_recorder, job_schedule.slot_sides, job_schedule.pipeline->products.size()) {}

    /// Drops the event and all later ones. Earlier ones go on, since one of them may yet fail.
    void fail(Index event, std::string_view module, std::string_view cause);

    /// The same, with the exception being handled. A `DeviceError` is thrown on: whoever met it may be innocent.
    void fail_by_exception(Index event, std::string_view module);

    Schedule const& schedule;
    std::vector<std::string> const& inputs;
    Recorder& recorder;
    ProductStore store;
    Index live = 0;  ///< The events before this one are still running.
    std::optional<std::string> failure;
  };
}  // namespace sluice::detail
