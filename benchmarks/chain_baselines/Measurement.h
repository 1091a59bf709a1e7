#pragma once

#include <chrono>
#include <cstddef>

#include "Lane.h"

namespace baselines {
  struct Setting {
    std::size_t threads = 1;
    std::size_t streams_per_thread = 1;
    std::size_t batch = 1;
    Graphed graphed = Graphed::Nothing;
  };

  // Runs the chain, and counts the events that are checked during `time`, which starts after a warm-up.
  double measure_events_per_second(float const* ring, Setting const& setting, std::chrono::milliseconds time);
}  // namespace baselines
