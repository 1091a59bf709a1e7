#include "HeterogeneousCore/Framework/src/runtime/PreparedJob.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/StagingWriter.h"
#include "HeterogeneousCore/Framework/interface/detail/OwnFile.h"
#include "HeterogeneousCore/Framework/src/config/ApplySettings.h"
#include "HeterogeneousCore/Framework/src/graph/CommandLineFiles.h"
#include "HeterogeneousCore/Framework/src/graph/CompileModules.h"
#include "HeterogeneousCore/Framework/src/graph/DeviceChoice.h"
#include "HeterogeneousCore/Framework/src/graph/PlaceIo.h"
#include "HeterogeneousCore/Framework/src/report/IdentifyJob.h"
#include "HeterogeneousCore/Framework/src/report/Provenance.h"
#include "HeterogeneousCore/Framework/src/results/Journal.h"
#include "HeterogeneousCore/Framework/src/runtime/EventLoop.h"
#include "HeterogeneousCore/Framework/src/runtime/WorkspaceState.h"
#include "HeterogeneousCore/Framework/src/verify/Trial.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  namespace {
    void require_device_code(Graph const& graph) {
      for (auto const number : graph.order) {
        auto const& module = graph.modules[number];
        if (!module.lacks_device_code) continue;
        throw ConfigError(
            "{}: module '{}' cannot run on {}: its plugin launches kernels that {} did not compile; "
            "build them from .cu files, or use --backend cpu",
            module.origin, module.name, name_of(gpu_backend()), device_compiler_name());
      }
    }

    /// To sizes at which a call of a model, with its tens of microseconds for each layer, no longer counts.
    void enlarge_batches(Execution& execution) {
      bool const on_cpu = execution.devices.front().capabilities().is_host;
      if (execution.batch_may_grow) execution.batch = std::max(execution.batch, on_cpu ? 1 << 13 : 1 << 17);
      if (!std::exchange(execution.batch_bytes_may_grow, false)) return;
      execution.batch_bytes = std::max(execution.batch_bytes, std::size_t{on_cpu ? 1U : 8U} << 20);
    }

    void close_modules(Schedule const& schedule, Role role, Publication& publication) {
      std::vector<Stage const*> own_publishers;
      for (auto const& stage : schedule.stages) {
        if (!stage.writer && ends_in(role, stage)) in_module(*stage.module, [&] { stage.module->object->close(); });
      }
      for (auto const& stage : schedule.stages) {
        if (!stage.writer || !ends_in(role, stage)) continue;
        if (auto* const writer = dynamic_cast<StagingWriter*>(stage.writer)) {
          in_module(*stage.module, [&] { writer->stage(publication); });
        } else {
          own_publishers.push_back(&stage);
        }
      }
      publication.prepare();
      // These come last: once one has put its file in place, the job should not fail.
      for (auto const* const stage : own_publishers) in_module(*stage->module, [&] { stage->writer->close(); });
    }
  }  // namespace

  JobOutline outline_of(Graph const& graph) {
    JobOutline outline;
    for (auto const module : graph.order) {
      outline.modules.push_back({graph.modules[module].name, graph.modules[module].type});
    }
    for (auto const& module : graph.modules) {
      for (auto const* const parameter : module.object->parameters) {
        if (parameter->names_files()) std::ranges::copy(parameter->texts(), std::back_inserter(outline.files));
      }
      if (!module.is_needed && !module.is_fused) outline.unneeded.push_back({module.name, module.type});
    }
    for (auto const& output : written_files(graph)) {
      if (!is_stream(output)) outline.outputs.push_back(output);
    }
    return outline;
  }

  PreparedJob::PreparedJob(Configuration const& configuration, NodeShare share, WorkspaceState* workspace)
      : settings_(configuration.job),
        graph_(configuration, true),
        execution_(open_devices(configuration, share, workspace)),
        schedule_(place_io(graph_, execution_.devices.front()), execution_.devices.front().capabilities().is_host),
        workspace_(workspace) {
    if (execution_.devices.front().capabilities().runs_device_code) require_device_code(graph_);
    auto const* const source = static_cast<Source const*>(graph_.modules.front().object.get());
    if (!settings_.sets_batch_bytes()) {
      execution_.batch_bytes = std::max(execution_.batch_bytes, source->wanted_batch_bytes());
    }
    if (execution_.batch_may_grow) execution_.batch = std::max(execution_.batch, source->wanted_batch_events());
    if (source->reads_ahead() && !settings_.sets_lanes() && !execution_.devices.front().capabilities().is_host) {
      // These fill the link. More or larger batches pin more memory, and leave the CPU's cache before their upload.
      constexpr int lanes_for_a_link = 8;
      execution_.first_lanes =
          std::max(lanes_for_a_link * static_cast<int>(execution_.devices.size()), 3 * execution_.threads / 4);
      if (execution_.batch_bytes_may_grow) execution_.batch_bytes /= 2;
    }
    if (std::ranges::any_of(graph_.order,
                            [&](auto place) { return graph_.modules[place].object->wants_large_batches; }))
      enlarge_batches(execution_);
    if (!execution_.shard.is_whole()) keep_to({});
    execution_.trial = configuration.trial;
    if (!execution_.trial) make_output_folder(configuration, graph_);
    for (std::size_t i = 0; i < schedule_.stages.size(); ++i) {
      auto const* const module = schedule_.stages[i].module;
      if (auto* const trial = execution_.trial) {
        trial->open(i, module->name);
        trial->lacks_device_code |= module->lacks_device_code;
      }
      if (!single_use_module_ && !module->object->is_reusable) single_use_module_ = module;
      if (auto const* const reporter = dynamic_cast<ReportsRoutes const*>(module->object.get())) {
        route_reporters_.emplace_back(i, reporter);
      }
    }
  }

  void PreparedJob::enter_thread() {
    if (relaxed_capture_) return;
    make_current(execution_.devices.front());
    relaxed_capture_.emplace(execution_.devices.front().backend());
  }

  void PreparedJob::limit_events(std::optional<std::uint64_t> events) {
    if (!events) events = configured_events_;
    if (std::exchange(execution_.events, events) != events) info_.reset();
  }

  void PreparedJob::compile() {
    if (jit_counts_) return;
    with_threads(execution_.threads, [&] { load_kernels(graph_, execution_.devices); });
    jit_counts_ = jit_counts(graph_);
  }

  void PreparedJob::start_lanes(Journal* journal) {
    if (lanes_) {
      state_->restart();
      return lanes_->restart();
    }
    memory_ = workspace_ ? workspace_->memory_for(execution_) : std::make_shared<JobMemory>(execution_);
    state_ = std::make_unique<JobState>(schedule_, execution_, info_->inputs, observer_, journal, *memory_);
    lanes_ = std::make_unique<LanePool>(*state_);
  }

  void PreparedJob::drop_lanes() {
    lanes_.reset();
    state_.reset();
    memory_.reset();
  }

  void PreparedJob::evict() {
    if (!lanes_) return;
    RelaxedCapture const relaxed(execution_.devices.front().backend());
    for (auto const& lane : lanes_->lanes()) lane->evict();
  }

  Execution PreparedJob::open_devices(Configuration const& configuration, NodeShare share,
                                      WorkspaceState const* workspace) {
    // A mistake among the files is found before any device is opened.
    if (!configuration.trial) require_distinct_outputs(graph_.modules, true);
    require_outputs_apart_from_inputs(graph_);
    auto const outline = outline_of(graph_);
    require_outside(outline.outputs, outline.outputs);
    if (auto const log = settings_.memory_log()) {
      require_own_file("memory log", log->string(), outline.files, configuration);
      require_outside({log->string()}, outline.outputs);
    }
    auto execution = settings_.resolve(share, [&](int threads, std::optional<std::uint64_t> events) {
      // A workspace outlasts the job, so its GPU starts only once.
      return !workspace && is_faster_on_cpu(graph_, threads, events);
    });
    relaxed_capture_.emplace(execution.devices.front().backend());
    return execution;
  }

  void PreparedJob::keep_to(Shard parts) {
    auto const& source = graph_.modules.front();
    Shard const shard{execution_.shard.index * parts.count + parts.index, execution_.shard.count * parts.count};
    share_of_job_ = shard;
    if (!in_module(source, [&] { return dynamic_cast<Source&>(*source.object).keep_to(shard); })) {
      throw ConfigError("{}: a {} cannot give a part of its events, which --shard, --resume and MPI need",
                        source.origin, source.type);
    }
  }

  JobInfo PreparedJob::job_info(JobIdentity const& identity) const {
    auto& source = static_cast<Source&>(*graph_.modules.front().object);
    auto const* const files = find_parameter(source, "files");
    auto const inputs = files ? files->texts() : std::vector<std::string>();
    return {execution_.devices.front(),
            execution_.threads,
            execution_.events,
            inputs,
            provenance_of(graph_, execution_, identity),
            false,
            share_of_job_,
            inputs.size() > 1 || !source.name_of_input(1).empty()};
  }

  Report PreparedJob::empty_report() const {
    Report report;
    static_cast<JobOutline&>(report) = outline_;
    report.execution = execution_;
    return report;
  }

  Report PreparedJob::run(JobObserver const& observer) {
    Publication publication;
    Report report = run_job(observer, nullptr, publication);
    if (report.interrupted) return report;
    if (observer.on_success) observer.on_success(report, publication);
    publication.commit();
    return report;
  }

  Accumulated PreparedJob::accumulated(ExactSums* exact) const {
    Accumulated all;
    for (auto const& module : graph_.modules) {
      for (auto const* const sums : module.object->accumulators) {
        if (sums->job_sums.empty() || sums->owner != module.object.get()) continue;
        auto const name = module.name + '.' + sums->name;
        if (exact) exact->emplace(name, sums->job_sums);
        all.emplace(name, in_module(module, [&] { return sums->table(sums->started(sums->job_sums)); }));
      }
    }
    return all;
  }

  Report PreparedJob::run_part(Journal& journal, JobObserver const& observer) {
    // A part that has its name must be whole even after the machine has lost power.
    Publication publication(true);
    Report report = run_job(observer, &journal, publication);
    if (report.interrupted) return report;
    journal.stage(report, publication);
    publication.commit();
    return report;
  }

  Report PreparedJob::run_job(JobObserver const& observer, Journal* journal, Publication& publication) {
    enter_thread();
    if (!info_) {
      info_ = std::make_unique<JobInfo>(
          job_info(journal || execution_.shard.is_whole() ? JobIdentity() : identify(graph_)));
      info_->is_part = journal != nullptr;
    }
    if (std::exchange(has_run_, true)) inputs_ = InputWatch(graph_);
    compile();
    observer_ = observer;
    Report report;
    try {
      with_threads(execution_.threads, [&] { report = run_events(journal, publication); });
    } catch (...) {
      // Nothing that a failure may have left in a lane or a stream reaches the next job.
      auto const memory = memory_;
      drop_lanes();
      if (memory) memory->drop_idle_streams();
      throw;
    }
    if (!workspace_ || single_use_module_ || !state_->conditions.uploaders.empty()) drop_lanes();
    return report;
  }

  Report PreparedJob::run_events(Journal* journal, Publication& publication) {
    start_lanes(journal);
    auto& shared = *state_;
    for (auto const& stage : schedule_.stages) in_module(*stage.module, [&] { stage.module->object->open(*info_); });

    EventLoop loop(shared, *lanes_);
    try {
      loop.run();
    } catch (Error const&) {
      inputs_.require_unchanged();  // That would be the true cause.
      throw;
    }
    auto report = empty_report();
    report.interrupted = interrupted();
    inputs_.require_unchanged();
    if (observer_.on_last_event) observer_.on_last_event();
    shared.runs.finish();
    shared.memory.flush_log();
    if (jit_counts_) report.jit = std::exchange(*jit_counts_, {});
    if (!report.interrupted && !execution_.trial)
      close_modules(schedule_, journal ? Role::part : Role::whole, publication);
    loop.fill_in(report);
    if (execution_.trial) {
      ExactSums sums;
      accumulated(&sums);
      execution_.trial->close(report.events, sums);
    }
    shared.conditions.fill_in(report);
    shared.memory.fill_in(report);
    for (auto const& [stage, reporter] : route_reporters_) report.modules[stage].routes = reporter->routes();
    for (std::size_t i = 0; report.interrupted && !journal && i < schedule_.stages.size(); ++i) {
      auto const& stage = schedule_.stages[i];
      if (!stage.writer) continue;
      if (auto name = in_module(*stage.module, [&] { return stage.writer->close_partial(); })) {
        report.partial_outputs.push_back({std::move(*name), report.modules[i].events});
      }
    }
    return report;
  }

  Report PreparedJob::gather(std::vector<Part> const& parts, JobIdentity const& identity, Publication& publication) {
    auto report = empty_report();
    with_threads(execution_.threads, [&] {
      auto const job = job_info(identity);
      Runs runs(schedule_, Role::gather, nullptr);
      for (auto const& stage : schedule_.stages) {
        if (ends_in(Role::gather, stage)) in_module(*stage.module, [&] { stage.module->object->open(job); });
      }
      for (auto const& part : parts) replay_journal(part.journal, schedule_, runs, report, part.is_fresh);
      report.interrupted = interrupted();
      if (report.interrupted) return;
      runs.finish();
      close_modules(schedule_, Role::gather, publication);
    });
    return report;
  }
}  // namespace sluice::detail
