#pragma once

#include <map>
#include <stop_token>

#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/Workspace.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

namespace sluice {
  /// What one job of a `Pipeline` has of its own.
  struct JobRequest {
    /// The events, if the pipeline was described with `Job::add_input`. They must not change during the job.
    Events const* input = nullptr;
    /// The source's files, like the command's inputs.
    std::vector<std::string> files = {};
    /// The writer's path, or a folder for all writers, like `-o`.
    std::optional<std::string> output = std::nullopt;
    /// Stops after this many events, in place of the pipeline's own limit.
    std::optional<std::uint64_t> events = std::nullopt;
    /// Stops this job and no other, as Ctrl-C stops the command.
    std::stop_token stop = {};
  };

  /// One module's share of a job: its `name`, `type`, `events`, `rejected`, `host_seconds` and `counts`.
  using ModuleReport = detail::ModuleReport;

  /// All that one job gives back.
  struct JobResult : Job::Result {
    /// Whether the job was stopped. The rest then covers the events that it had finished, and no module was closed.
    bool stopped = false;
    /// The products that `Job::add_output` names, for each event that succeeded, in the order of the input.
    Events outputs = {};
    /// The result of each accumulator over the job, by "module.name".
    std::map<std::string, TallyTable> accumulators = {};
    /// The modules that ran, in their order.
    std::vector<ModuleReport> modules = {};
  };

  /// A checked graph of modules that runs any number of jobs, also from several threads at once. It never changes, and
  /// copies refer to the same pipeline.
  ///
  /// If all of its modules are reusable (see `Module`), a job takes over the objects and lanes of an earlier one.
  /// Otherwise it makes its objects anew, and takes streams, memory and compiled kernels from earlier jobs.
  class SLUICE_API Pipeline {
   public:
    /// Throws `ConfigError`. What depends on a job's files waits for that job. So does all checking if the description
    /// has an object of the program's own, which can be bound only once; the jobs of such a pipeline take turns.
    explicit Pipeline(Job const& description, Workspace const& workspace = {});

    /// From a configuration file.
    explicit Pipeline(std::filesystem::path const& configuration, Workspace const& workspace = {})
        : Pipeline(Job(configuration), workspace) {}

    /// Runs one job on this thread, with others helping. Throws as `Job::run` does, which harms no later job.
    JobResult run(JobRequest const& options = {}) const;

    /// Runs one job on events in memory.
    JobResult run(Events const& input) const { return run(JobRequest{.input = &input}); }

   private:
    friend class Job;
    struct State;

    std::shared_ptr<State> state_;
  };
}  // namespace sluice
