#pragma once

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Framework/src/batch/EventContexts.h"
#include "HeterogeneousCore/Framework/src/batch/LaneProfile.h"
#include "HeterogeneousCore/Framework/src/batch/Transfers.h"
#include "HeterogeneousCore/Framework/src/batch/Waits.h"

namespace sluice::detail {
  /// The parts of a lane that its executors work with.
  struct LaneContext {
    /// `device` is a place among the job's devices.
    LaneContext(JobState& job, Recorder& recorder, std::deque<Account>& accounts, std::size_t device, int lane)
        : batch(job, recorder, accounts), conditions(batch, device), profile(batch, device, lane) {}

    /// What a writer has passed to `format_each`, for a range of events.
    struct Formatter {
      Index first;
      Index end;
      BatchContext::Formatter format;
    };

    Batch batch;
    BatchConditions conditions;
    Downloads downloads{batch};
    Transfers transfers{batch, conditions, downloads};
    EventContexts contexts{batch};
    Waits waits;
    LaneProfile profile;
    std::vector<Formatter> formatters;
  };
}  // namespace sluice::detail
