#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Framework/interface/Configuration.h"
#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Launch/interface/WorkCounts.h"

namespace sluice::detail {
  /// A job's settings, with all defaults worked out.
  struct Execution {
    std::vector<Device> devices;
    bool backend_was_automatic = false;
    int threads = 1;
    int lanes = 1;
    Index batch = 1;
    std::size_t batch_bytes = 0;
    std::optional<std::uint64_t> events;
    bool skips_failed_events = false;
    bool debug = false;  ///< Then there is one lane.
    std::uint64_t seed = 0;
    /// For each device: what to take from the back end before the first event.
    std::size_t reserve_device_bytes = 0;
    std::size_t reserve_pinned_bytes = 0;
  };

  struct Progress {
    std::uint64_t events;
    double seconds;
    std::optional<double> fraction;
  };

  struct ModuleReport {
    std::string name;
    std::string type;
  };

  struct Report {
    Execution execution;
    std::vector<ModuleReport> modules;  ///< In the order that they run.
    bool interrupted = false;
    std::uint64_t events = 0;
    double seconds = 0;                 ///< From the first claim until the writers have closed.
    double warm_events_per_second = 0;  ///< Without the first quarter to half of the events, which fill the caches.
    WorkCounts counts;
    std::size_t peak_device_bytes = 0;
    std::size_t peak_pinned_bytes = 0;
  };

  struct JobObserver {
    std::function<void(Execution const&)> on_start;
    /// After each batch, on one thread at a time.
    std::function<void(Progress const&)> on_progress;
    /// Before the modules close, and may print.
    std::function<void()> on_last_event;
  };

  /// Throws `ConfigError` unless the configuration is sound. Touches no device and no input.
  /// Returns the modules in the order that they would run.
  SLUICE_API std::vector<ModuleReport> check_job(Configuration const& configuration);

  /// Throws `ConfigError` before the first event, or `Error` with the failure of the earliest event.
  SLUICE_API Report run_job(Configuration const& configuration, JobObserver const& observer = {});
}  // namespace sluice::detail
