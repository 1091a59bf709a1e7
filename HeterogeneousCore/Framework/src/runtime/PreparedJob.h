#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Framework/interface/detail/JobIdentity.h"
#include "HeterogeneousCore/Framework/src/config/JobSettings.h"
#include "HeterogeneousCore/Framework/src/graph/JobFiles.h"
#include "HeterogeneousCore/Framework/src/graph/Schedule.h"

namespace sluice::detail {
  class Journal;

  JobOutline outline_of(Graph const& graph);

  /// A checked job with its devices, which can run once. It belongs to the thread that makes it.
  class PreparedJob {
   public:
    /// Throws `ConfigError`.
    explicit PreparedJob(Configuration const& configuration, NodeShare share = {});

    Graph const& graph() const { return graph_; }
    Execution const& execution() const { return execution_; }

    /// Has the source give one of `parts.count` parts of the job's shard. Throws `ConfigError` if it cannot.
    void keep_to(Shard parts);

    Report run(JobObserver const& observer);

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
    JobInfo job_info(JobIdentity const& identity) const;
    Execution open_devices(Configuration const& configuration, NodeShare share);
    Report empty_report() const;
    Report run_events(JobObserver const& observer, Journal* journal, Publication& publication);

    /// For the CUDA calls in the hooks and destructors of modules, so it outlasts those.
    std::optional<RelaxedCapture> relaxed_capture_;
    JobSettings settings_;
    Graph graph_;
    InputWatch inputs_{graph_};
    Execution execution_;
    Schedule schedule_;
  };
}  // namespace sluice::detail
