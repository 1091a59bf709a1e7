#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Framework/interface/JobIdentity.h"
#include "HeterogeneousCore/Framework/interface/detail/WarmJob.h"
#include "HeterogeneousCore/Framework/src/config/JobSettings.h"
#include "HeterogeneousCore/Framework/src/graph/JobFiles.h"
#include "HeterogeneousCore/Framework/src/graph/Schedule.h"
#include "HeterogeneousCore/Framework/src/runtime/LanePool.h"

namespace sluice::detail {
  class Journal;
  class WorkspaceState;

  JobOutline outline_of(Graph const& graph);

  /// A checked job with its devices, which can run again unless it has a `single_use_module`. It belongs to the
  /// thread that has made or last run it, until `leave_thread`.
  class PreparedJob {
   public:
    /// Throws `ConfigError`. Without a workspace, which must outlast it, it keeps no lanes or memory after a job.
    explicit PreparedJob(Configuration const& configuration, NodeShare share = {}, WorkspaceState* workspace = nullptr);
    ~PreparedJob() { enter_thread(); }

    Graph const& graph() const { return graph_; }
    Execution const& execution() const { return execution_; }

    /// Has the source give one of `parts.count` parts of the job's shard. Throws `ConfigError` if it cannot.
    void keep_to(Shard parts);

    /// One that is not reusable, or null.
    GraphModule const* single_use_module() const { return single_use_module_; }

    /// For the next jobs. None stands for the configuration's own limit.
    void limit_events(std::optional<std::uint64_t> events);

    /// Compiles and loads the modules' own code now, and not in the first job.
    void compile();

    Report run(JobObserver const& observer);

    /// After its last event.
    Accumulated accumulated(ExactSums* exact = nullptr) const;

    void leave_thread() { relaxed_capture_.reset(); }

    /// Gives back the memory of the lanes that it keeps between jobs.
    void evict();

    /// Runs a part for `gather`.
    Report run_part(Journal& journal, JobObserver const& observer);

    struct Part {
      std::filesystem::path journal;
      bool is_fresh;
    };

    /// Runs no event, but gives the writers and the accumulators what the parts have left.
    /// Unless it is interrupted, the outputs are then staged in `publication`.
    Report gather(std::vector<Part> const& parts, JobIdentity const& identity, Publication& publication);

   private:
    void enter_thread();
    void start_lanes(Journal* journal);
    void drop_lanes();
    JobInfo job_info(JobIdentity const& identity) const;
    Execution open_devices(Configuration const& configuration, NodeShare share, WorkspaceState const* workspace);
    Report empty_report() const;
    Report run_job(JobObserver const& observer, Journal* journal, Publication& publication);
    Report run_events(Journal* journal, Publication& publication);

    /// For the CUDA calls in the hooks and destructors of modules, so it outlasts those.
    std::optional<RelaxedCapture> relaxed_capture_;
    JobSettings settings_;
    Graph graph_;
    InputWatch inputs_{graph_};
    Execution execution_;
    Shard share_of_job_;
    Schedule schedule_;
    WorkspaceState* workspace_;
    GraphModule const* single_use_module_ = nullptr;
    std::optional<std::uint64_t> configured_events_ = execution_.events;
    JobOutline outline_ = outline_of(graph_);
    std::vector<std::pair<std::size_t, ReportsRoutes const*>> route_reporters_;  ///< With their stages.
    std::optional<JitCounts> jit_counts_;                                        ///< Set once the kernels are loaded.
    bool has_run_ = false;

    // The present job's, which the next one may take over:
    std::unique_ptr<JobInfo> info_;
    JobObserver observer_;
    std::shared_ptr<JobMemory> memory_;
    std::unique_ptr<JobState> state_;
    std::unique_ptr<LanePool> lanes_;
  };
}  // namespace sluice::detail
