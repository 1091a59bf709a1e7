#pragma once

#include <map>

#include "HeterogeneousCore/Framework/interface/Tallies.h"
#include "HeterogeneousCore/Framework/interface/Workspace.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

namespace sluice::detail {
  class PreparedJob;

  /// The result of each accumulator over a job, by "module.name".
  using Accumulated = std::map<std::string, TallyTable>;

  /// The same as exact sums, to which those of other jobs can be added.
  using ExactSums = std::map<std::string, std::vector<TallyWord>>;

  /// A job of another runtime, which makes some of its modules itself, and finds streams and memory in a workspace.
  /// If all modules are reusable, it keeps its lanes and may run again. One thread at a time may use it.
  class SLUICE_API WarmJob {
   public:
    /// Throws `ConfigError`.
    WarmJob(Configuration const& configuration, Workspace const& workspace);
    ~WarmJob();
    WarmJob(WarmJob const&) = delete;
    WarmJob& operator=(WarmJob const&) = delete;

    /// Throws as `run_job` does.
    Report run(JobObserver observer, Accumulated* accumulated = nullptr, ExactSums* sums = nullptr);

   private:
    std::shared_ptr<WorkspaceState> workspace_;
  };
}  // namespace sluice::detail
