#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "HeterogeneousCore/Device/interface/RelaxedCapture.h"
#include "HeterogeneousCore/Framework/interface/JobIdentity.h"
#include "HeterogeneousCore/Framework/src/JobFiles.h"
#include "HeterogeneousCore/Framework/src/JobSettings.h"
#include "HeterogeneousCore/Framework/src/Schedule.h"

namespace sluice::detail {
  class Journal;

  JobOutline outline_of(Pipeline const& pipeline);

  /// A checked job with its devices, which can run once. It belongs to the thread that makes it.
  class PreparedJob {
   public:
    /// Throws `ConfigError`.
    explicit PreparedJob(Configuration const& configuration, NodeShare share = {});

    Pipeline const& pipeline() const { return pipeline_; }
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
    Pipeline pipeline_;
    InputWatch inputs_{pipeline_};
    Execution execution_;
    Schedule schedule_;
  };
}  // namespace sluice::detail
