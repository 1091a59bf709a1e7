#pragma once

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Framework/src/batch/EventContexts.h"
#include "HeterogeneousCore/Framework/src/batch/LaneDigests.h"
#include "HeterogeneousCore/Framework/src/batch/LaneProfile.h"
#include "HeterogeneousCore/Framework/src/batch/Transfers.h"
#include "HeterogeneousCore/Framework/src/batch/Waits.h"

namespace sluice::detail {
  /// The parts of a lane that its executors work with.
  struct LaneContext {
    /// `device` is a place among the job's devices.
    LaneContext(JobState& job, Recorder& recorder, std::deque<Account>& accounts, std::size_t device, int lane)
        : batch(job, recorder, accounts), conditions(batch, device), profile(batch, device, lane) {
      auto* const trial = job.execution.trial;
      if (trial) digests.emplace(batch, *trial);
      if (trial && trial->is_watched()) contexts.watch.emplace(batch, *trial);
    }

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
    std::optional<LaneDigests> digests;  ///< In a verification.
  };
}  // namespace sluice::detail
