#include "HeterogeneousCore/Framework/interface/Pipeline.h"

#include <algorithm>
#include <condition_variable>

#include "HeterogeneousCore/Framework/src/config/ApplySettings.h"
#include "HeterogeneousCore/Framework/src/runtime/WorkspaceState.h"
#include "HeterogeneousCore/Framework/src/sources/MemoryIo.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"

namespace sluice {
  namespace {
    constexpr std::size_t most_failures_kept = 1000;

    /// Lets one job in at a time. Unlike a mutex, it gives up when the waiting job is stopped.
    class Turn {
     public:
      void take(std::stop_token const& stop) {
        std::unique_lock lock(mutex_);
        if (!freed_.wait(lock, stop, [&] { return !is_taken_; })) throw Error("interrupted before its turn");
        is_taken_ = true;
      }

      void unlock() {
        std::scoped_lock const lock(mutex_);
        is_taken_ = false;
        freed_.notify_all();
      }

     private:
      std::mutex mutex_;
      std::condition_variable_any freed_;
      bool is_taken_ = false;
    };
  }  // namespace

  struct Pipeline::State {
    using Prepared = std::unique_ptr<detail::PreparedJob>;

    State(Job job, std::shared_ptr<detail::WorkspaceState> shared)
        : description(std::move(job)), workspace(std::move(shared)) {
      auto const& configuration = description.configuration_;
      if (configuration.source.object) own_module = "source";
      for (auto const& section : configuration.modules) {
        if (section.object) own_module = section.name;
      }
    }

    ~State() {
      while (workspace->take(this)) continue;
    }

    /// With new objects for the two ends in memory.
    detail::Configuration configuration_for(JobRequest const& options) const {
      Job job = description;
      job.configuration_.inputs = options.files;
      job.configuration_.output = options.output;
      if (job.has_inputs_) job.section("source").object = std::make_shared<detail::MemorySource>(job.inputs_);
      if (job.has_outputs_) job.section("outputs").object = std::make_shared<detail::MemoryWriter>(job.outputs_);
      return std::move(job.configuration_);
    }

    Prepared prepare(JobRequest const& options) {
      if (own_module && std::exchange(has_bound_own_module, true)) {
        throw ConfigError(
            "module '{}' is the program's own object, which serves a second job only if all modules are reusable and "
            "no job names files{}; register its class with SLUICE_MODULE, and add it by that name",
            *own_module, single_use_module.empty() ? "" : fmt::format(", but module '{}' is not", single_use_module));
      }
      auto job =
          std::make_unique<detail::PreparedJob>(configuration_for(options), detail::NodeShare(), workspace.get());
      if (own_module && job->single_use_module()) single_use_module = job->single_use_module()->name;
      return job;
    }

    void run(JobRequest const& options, JobResult& result, bool reads_accumulators) {
      if (description.has_inputs_ != (options.input != nullptr)) {
        throw ConfigError("{}", options.input ? "the job is given events, but the pipeline has no `add_input`"
                                              : "the pipeline takes its events from memory, but the job is given none");
      }
      if (own_module) turn.take(options.stop);
      auto const has_turn = own_module ? std::unique_lock(turn, std::adopt_lock) : std::unique_lock<Turn>();
      bool const names_files = !options.files.empty() || options.output;
      // It lasts until the job has freed its lanes, or has left them where another job can.
      detail::MemorySharers::Running const running(workspace->sharers);
      auto job = names_files ? nullptr : workspace->take(this);
      if (!job) job = prepare(options);

      auto const& modules = job->graph().modules;
      if (options.input) static_cast<detail::MemorySource&>(*modules.front().object).read_from(*options.input);
      auto const finish = [&] {
        if (description.has_outputs_) {
          auto const& writer = *std::ranges::find(modules, std::string_view("outputs"), &detail::GraphModule::name);
          result.outputs = static_cast<detail::MemoryWriter&>(*writer.object).take();
        }
        if (names_files || job->single_use_module()) return;
        job->leave_thread();
        workspace->put(this, std::move(job));
      };

      detail::JobObserver observer;
      observer.on_skip = [&](std::string const& failure) {
        if (result.failures.size() < most_failures_kept) result.failures.push_back(failure);
      };
      // A sum that overflows fails the job, so it is read before any output appears.
      if (reads_accumulators) observer.on_success = [&](auto&, auto&) { result.accumulators = job->accumulated(); };
      try {
        job->limit_events(options.events);
        auto report = job->run(observer);
        if (report.interrupted && reads_accumulators) result.accumulators = job->accumulated();
        result.events = report.events;
        result.events_skipped = report.events_skipped;
        result.seconds = report.seconds;
        result.stopped = report.interrupted;
        result.modules = std::move(report.modules);
      } catch (...) {
        finish();
        throw;
      }
      finish();
    }

    Job const description;
    std::shared_ptr<detail::WorkspaceState> const workspace;
    std::optional<std::string> own_module;  ///< One whose object the program has made.

    Turn turn;  ///< Guards the rest. Only with an `own_module` do jobs take it.
    bool has_bound_own_module = false;
    std::string single_use_module;
  };

  Pipeline::Pipeline(Job const& description, Workspace const& workspace)
      : state_(std::make_shared<State>(description, workspace.state_)) {
    if (state_->own_module) return;
    auto const configuration = state_->configuration_for({});
    detail::load_plugins_of(configuration);
    detail::Graph const graph(configuration);
    if (find_parameter(*graph.modules.front().object, "files") || !written_files(graph).empty()) return;
    auto job = state_->prepare({});
    job->compile();
    job->leave_thread();
    state_->workspace->put(state_.get(), std::move(job));
  }

  JobResult Pipeline::run(JobRequest const& options) const {
    detail::StopScope::Flag stopped = false;
    std::stop_callback const on_stop(options.stop, [&] { stopped = true; });
    detail::StopScope const scope(options.stop.stop_possible() ? &stopped : detail::StopScope::current());
    JobResult result{};
    try {
      state_->run(options, result, true);
    } catch (Error const&) {
      // Code that waits, for the header of a pipe or for a compiler, throws when it is stopped.
      if (!options.stop.stop_requested()) throw;
      result = {};
      result.stopped = true;
    }
    return result;
  }

  Job::Result Job::run() const {
    JobResult result{};
    Pipeline::State(*this, std::make_shared<detail::WorkspaceState>()).run({}, result, false);
    return std::move(static_cast<Result&>(result));
  }
}  // namespace sluice
