#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Framework/interface/CompiledAtRunTime.h"
#include "HeterogeneousCore/Framework/interface/Routes.h"
#include "HeterogeneousCore/Framework/interface/Shard.h"
#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"
#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Launch/interface/WorkCounts.h"
#include "HeterogeneousCore/Utilities/interface/Publication.h"

namespace sluice::detail {

  /// A job's settings, with all defaults worked out.
  struct Execution {
    static constexpr std::array<std::string_view, 7> memory_kinds{"caching", "direct",  "async",  "pool",
                                                                  "arena",   "binning", "managed"};

    std::vector<Device> devices;
    bool backend_was_automatic = false;
    bool is_too_small_for_gpu = false;  ///< So none was looked for.
    int threads = 1;
    int lanes = 1;
    int first_lanes = 0;  ///< If not 0, how many a job starts with.
    int spare_lanes = 0;  ///< How many more a long job may take while it holds little memory.
    Index batch = 1;
    bool batch_may_grow = false;  ///< While events are tiny.
    bool records_once = true;
    std::size_t batch_bytes = 0;
    bool batch_bytes_may_grow = false;  ///< In a long job.
    std::optional<std::uint64_t> events;
    Shard shard;
    bool skips_failed_events = false;
    bool debug = false;  ///< Then there is one lane.
    std::uint64_t seed = 0;
    /// For each device: what to take from the back end before the first event.
    std::size_t reserve_device_bytes = 0;
    std::size_t reserve_pinned_bytes = 0;
    std::string memory = "caching";  ///< As it was asked for.
    std::optional<std::size_t> memory_limit;
    std::optional<std::filesystem::path> memory_log;
    Trial* trial = nullptr;  ///< As in `Configuration`.
  };

  struct Progress {
    std::uint64_t events;
    double seconds;
    std::optional<double> fraction;
  };

  struct ModuleReport {
    std::string name;
    std::string type;
    std::uint64_t events = 0;  ///< That it ran on; for conditions, the ranges that it made.
    std::uint64_t rejected = 0;
    double host_seconds = 0;                            ///< Over all threads.
    double device_seconds = 0;                          ///< Over all lanes, scaled up from the batches that were timed.
    std::map<std::string, double> kernel_seconds = {};  ///< By name, and estimated in the same way.
    WorkCounts counts = {};                             ///< With the copies of its inputs and outputs.
    // The most in one batch.
    std::size_t peak_device_bytes = 0;
    std::size_t peak_pinned_bytes = 0;
    std::vector<Route> routes = {};
    bool took_whole_batches = false;  ///< It was recorded once for some batch, or is given whole batches.
    std::string why_per_event = {};   ///< Empty unless it was called for each event of a batch that had several.

    /// "once per batch", "per event" or "both ways".
    std::string_view recording() const {
      return !took_whole_batches ? "per event" : why_per_event.empty() ? "once per batch" : "both ways";
    }

    std::string_view recording_reason() const {
      return took_whole_batches || !why_per_event.empty() ? std::string_view(why_per_event)
                                                          : "no batch had more than one event for it";
    }
  };

  struct JobOutline {
    std::vector<ModuleReport> modules;  ///< In the order that they run.
    std::vector<ModuleReport> unneeded;
    std::vector<std::string> files;    ///< That the modules' parameters name.
    std::vector<std::string> outputs;  ///< Those of them that are written, and are no streams.
  };

  struct PartialOutput {
    std::string name;
    std::uint64_t events;
  };

  /// A stretch of work, in nanoseconds from the start of the job.
  struct TraceSpan {
    std::string name;
    std::string_view category;
    std::optional<std::size_t> device;  ///< Its place in `Execution::devices`; none for the host.
    int track;                          ///< The lane, or on the host the thread.
    std::int64_t begin;
    std::int64_t end;
    std::uint64_t first_place;
    Index events;
  };

  struct RankReport {
    std::string host;
    std::vector<unsigned> cpus;
    std::vector<int> devices;
    int threads = 0;
    std::uint64_t events = 0;
  };

  struct Report : JobOutline {
    Execution execution;
    std::string memory;  ///< The kind that was used.
    bool interrupted = false;
    std::vector<PartialOutput> partial_outputs;
    std::uint64_t events = 0;  ///< With the skipped ones.
    std::uint64_t events_skipped = 0;
    std::vector<std::uint64_t> events_by_device;
    std::uint64_t restarts_for_memory = 0;
    std::uint64_t condition_uploads = 0;  ///< Of columns.
    double seconds = 0;                   ///< From the first claim until the writers have closed.
    double warm_events_per_second = 0;    ///< Without the first quarter to half of the events, which fill the caches.
    WorkCounts counts;
    JitCounts jit;
    std::size_t peak_device_bytes = 0;
    std::size_t peak_pinned_bytes = 0;
    // Only of a job in parts, whose `execution` and devices are those of rank 0.
    std::vector<RankReport> ranks;
    std::size_t parts = 0;
    std::size_t parts_resumed = 0;
    std::uint64_t events_resumed = 0;  ///< They count among `events`.
    std::string parts_folder;
  };

  struct JobObserver {
    std::function<void(Execution const&)> on_start;
    /// After each batch, on one thread at a time.
    std::function<void(Progress const&)> on_progress;
    /// With the failure of each event that is skipped, in order.
    std::function<void(std::string const&)> on_skip;
    /// With the spans of each batch, in order. Setting it has all batches timed on the device.
    std::function<void(std::vector<TraceSpan> const&)> on_trace;
    /// Before the modules close, and may print.
    std::function<void()> on_last_event;
    /// When the job has succeeded, and its outputs are about to appear. It may add files to them.
    std::function<void(Report const&, Publication&)> on_success;
  };

  /// Checks the table [job], and loads the plugins that it names.
  SLUICE_API void load_plugins_of(Configuration const& configuration);

  /// Throws `ConfigError` unless the configuration is sound. Touches no device, and of the input at most a header.
  SLUICE_API JobOutline check_job(Configuration const& configuration);

  /// The same, and compiles the modules' own code. Returns a sentence for each back end that it has tried.
  SLUICE_API std::vector<std::string> compile_job(Configuration const& configuration);

  /// The same, returning the modules, their products and the copies between them as Graphviz text.
  SLUICE_API std::string draw_job(Configuration const& configuration);

  /// Throws `ConfigError` before the first event, or `Error` with the failure of the earliest event.
  SLUICE_API Report run_job(Configuration const& configuration, JobObserver const& observer = {});
}  // namespace sluice::detail
