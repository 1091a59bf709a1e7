#include "HeterogeneousCore/Framework/interface/RunJob.h"

#include <algorithm>

#include "HeterogeneousCore/Framework/interface/OwnFile.h"
#include "HeterogeneousCore/Framework/src/ApplySettings.h"
#include "HeterogeneousCore/Framework/src/CommandLineFiles.h"
#include "HeterogeneousCore/Framework/src/CompileModules.h"
#include "HeterogeneousCore/Framework/src/Drawing.h"
#include "HeterogeneousCore/Framework/src/EventLoop.h"
#include "HeterogeneousCore/Framework/src/JobSettings.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  namespace {
    JobOutline outline_of(Pipeline const& pipeline) {
      JobOutline outline;
      for (auto const module : pipeline.order) {
        outline.modules.push_back({pipeline.modules[module].name, pipeline.modules[module].type});
      }
      for (auto const& module : pipeline.modules) {
        for (auto const* const parameter : module.object->parameters) {
          if (std::holds_alternative<std::filesystem::path>(parameter->value) ||
              std::holds_alternative<std::vector<std::filesystem::path>>(parameter->value)) {
            std::ranges::copy(parameter->texts(), std::back_inserter(outline.files));
          }
        }
        if (std::ranges::count(outline.modules, module.name, &ModuleReport::name) > 0) continue;
        outline.unneeded.push_back({module.name, module.type});
      }
      return outline;
    }

    std::vector<std::string> input_files(Module const& source) {
      auto const* const files = find_parameter(source, "files");
      return files ? files->texts() : std::vector<std::string>();
    }

    void require_device_code(Pipeline const& pipeline) {
      for (auto const number : pipeline.order) {
        auto const& module = pipeline.modules[number];
        if (!module.lacks_device_code) continue;
        throw ConfigError(
            "{}: module '{}' cannot run on cuda: its plugin launches kernels that nvcc did not compile; "
            "build them from .cu files, or use --backend cpu",
            module.origin, module.name);
      }
    }

    void close_modules(Schedule const& schedule) {
      // Writers last: once one has put its file in place, the job should not fail.
      for (bool const writers : {false, true}) {
        for (auto const& stage : schedule.stages) {
          if ((stage.writer != nullptr) == writers) in_module(*stage.module, [&] { stage.module->object->close(); });
        }
      }
    }

    Report run_pipeline(Schedule const& schedule, Execution const& execution, JobObserver const& observer) {
      JobInfo const job{execution.devices.front(), execution.threads, execution.events,
                        input_files(*schedule.stages.front().module->object)};
      load_kernels(*schedule.pipeline, execution.devices, execution.debug);
      SharedState shared(schedule, execution, job.inputs, observer);
      for (auto const& stage : schedule.stages) in_module(*stage.module, [&] { stage.module->object->open(job); });

      EventLoop loop(shared);
      loop.run();
      if (observer.on_last_event) observer.on_last_event();
      shared.runs.finish();
      shared.memory.flush_log();
      Report report;
      static_cast<JobOutline&>(report) = outline_of(*schedule.pipeline);
      report.execution = execution;
      report.jit = jit_counts(*schedule.pipeline);
      report.interrupted = interrupted();
      if (!report.interrupted) close_modules(schedule);
      loop.fill_in(report);
      shared.conditions.fill_in(report);
      shared.memory.fill_in(report);
      for (std::size_t i = 0; report.interrupted && i < schedule.stages.size(); ++i) {
        auto const& stage = schedule.stages[i];
        if (!stage.writer) continue;
        if (auto name = in_module(*stage.module, [&] { return stage.writer->close_partial(); })) {
          report.partial_outputs.push_back({std::move(*name), report.modules[i].events});
        }
      }
      return report;
    }
  }  // namespace

  void load_plugins_of(Configuration const& configuration) { JobSettings const settings(configuration.job); }

  JobOutline check_job(Configuration const& configuration) {
    JobSettings const settings(configuration.job);
    Pipeline const pipeline(configuration);
    auto outline = outline_of(*Schedule(pipeline, false).pipeline);
    if (auto const log = settings.memory_log()) {
      require_own_file("memory log", log->string(), outline.files, configuration);
      outline.files.push_back(log->string());
    }
    return outline;
  }

  std::vector<std::string> compile_job(Configuration const& configuration) {
    JobSettings const settings(configuration.job);
    return check_kernels(Pipeline(configuration), settings.chosen_backend());
  }

  std::string draw_job(Configuration const& configuration) {
    JobSettings const settings(configuration.job);
    Pipeline const pipeline(configuration);
    return draw(Schedule(pipeline, false));
  }

  Report run_job(Configuration const& configuration, JobObserver const& observer) {
    JobSettings const settings(configuration.job);
    Pipeline const pipeline(configuration, true);
    require_distinct_outputs(pipeline.modules, true);
    if (auto const log = settings.memory_log()) {
      require_own_file("memory log", log->string(), outline_of(pipeline).files, configuration);
    }
    auto const execution = settings.resolve();
    auto const backend = execution.devices.front().backend();
    Schedule const schedule(pipeline, backend == Backend::cpu);
    if (backend == Backend::cuda) require_device_code(pipeline);
    make_output_folder(configuration, pipeline);
    if (observer.on_start) observer.on_start(execution);

    Report report;
    with_threads(execution.threads, [&] { report = run_pipeline(schedule, execution, observer); });
    return report;
  }
}  // namespace sluice::detail
