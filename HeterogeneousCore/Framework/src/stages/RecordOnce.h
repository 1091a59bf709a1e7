#pragma once

#include <functional>

#include "HeterogeneousCore/Framework/src/batch/LaneContext.h"

namespace sluice::detail {
  /// What keeps a producer or consumer from being recorded once, as far as its ports tell; null if nothing does.
  char const* why_never_once(JobState const& job, Stage const& stage);

  struct Obstacle {
    char const* reason;
    bool lasts;  ///< It would be the same in each batch.
  };

  /// Calls the present stage's module once, with handles that stand for all events. Unless that has succeeded, it
  /// leaves nothing behind and says why.
  std::optional<Obstacle> record_once(LaneContext& lane, std::function<void(ScopedContext&)> const& call);
}  // namespace sluice::detail
