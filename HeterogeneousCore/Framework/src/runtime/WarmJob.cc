#include "HeterogeneousCore/Framework/interface/detail/WarmJob.h"

#include "HeterogeneousCore/Framework/src/runtime/WorkspaceState.h"

namespace sluice::detail {
  // Between its runs the job lies in the workspace, where others that lack memory can take that of its lanes.
  WarmJob::WarmJob(Configuration const& configuration, Workspace const& workspace) : workspace_(workspace.state_) {
    auto job = std::make_unique<PreparedJob>(configuration, NodeShare(), workspace_.get());
    job->leave_thread();
    workspace_->put(this, std::move(job));
  }

  WarmJob::~WarmJob() { workspace_->take(this); }

  Report WarmJob::run(JobObserver observer, Accumulated* accumulated, ExactSums* sums) {
    MemorySharers::Running const running(workspace_->sharers);
    auto job = workspace_->take(this);
    if (!job) throw Error("the job has failed or ended, and cannot run again");
    if (observer.on_start) observer.on_start(job->execution());
    if (accumulated) observer.on_success = [&](auto&, auto&) { *accumulated = job->accumulated(sums); };
    auto report = job->run(observer);
    if (job->single_use_module()) return report;
    job->leave_thread();
    workspace_->put(this, std::move(job));
    return report;
  }
}  // namespace sluice::detail
