#include "HeterogeneousCore/Framework/interface/Job.h"

#include "HeterogeneousCore/Framework/src/ApplySettings.h"
#include "HeterogeneousCore/Framework/src/CommandLineFiles.h"
#include "HeterogeneousCore/Framework/src/EventLoop.h"
#include "HeterogeneousCore/Framework/src/JobSettings.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  namespace {
    std::vector<ModuleReport> list_modules(Schedule const& schedule) {
      std::vector<ModuleReport> modules;
      modules.reserve(schedule.stages.size());
      for (auto const& stage : schedule.stages) modules.push_back({stage.module->name, stage.module->type});
      return modules;
    }

    std::vector<std::string> input_files(Module const& source) {
      auto const* const files = find_parameter(source, "files");
      return files ? files->texts() : std::vector<std::string>();
    }

    void require_device_code(Pipeline const& pipeline) {
      for (auto const& module : pipeline.modules) {
        if (!module.lacks_device_code) continue;
        throw ConfigError(
            "{}: module '{}' cannot run on cuda: its plugin launches kernels that nvcc did not compile; "
            "build them from .cu files, or use --backend cpu",
            module.origin, module.name);
      }
    }

    Report run_pipeline(Schedule const& schedule, Execution const& execution, JobObserver const& observer) {
      JobInfo const job{execution.devices.front(), execution.threads, execution.events,
                        input_files(*schedule.stages.front().module->object)};
      for (auto const& stage : schedule.stages) in_module(*stage.module, [&] { stage.module->object->open(job); });

      EventLoop loop(schedule, execution, job, observer);
      loop.run();
      if (observer.on_last_event) observer.on_last_event();
      Report report;
      report.execution = execution;
      report.modules = list_modules(schedule);
      report.interrupted = interrupted();
      // Writers last: once one has put its file in place, the job should not fail.
      for (bool const writers : {false, true}) {
        for (auto const& stage : schedule.stages) {
          if (report.interrupted || (stage.writer != nullptr) != writers) continue;
          in_module(*stage.module, [&] { stage.module->object->close(); });
        }
      }
      for (auto const& stage : schedule.stages) {
        if (report.interrupted && stage.writer) in_module(*stage.module, [&] { return stage.writer->close_partial(); });
      }
      loop.fill_in(report);
      return report;
    }
  }  // namespace

  std::vector<ModuleReport> check_job(Configuration const& configuration) {
    JobSettings const settings(configuration.job);
    Pipeline const pipeline(configuration);
    return list_modules(Schedule(pipeline, false));
  }

  Report run_job(Configuration const& configuration, JobObserver const& observer) {
    JobSettings const settings(configuration.job);
    Pipeline const pipeline(configuration);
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
