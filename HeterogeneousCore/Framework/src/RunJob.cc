#include "HeterogeneousCore/Framework/interface/RunJob.h"

#include "HeterogeneousCore/Framework/interface/OwnFile.h"
#include "HeterogeneousCore/Framework/src/CompileModules.h"
#include "HeterogeneousCore/Framework/src/Drawing.h"
#include "HeterogeneousCore/Framework/src/PreparedJob.h"

namespace sluice::detail {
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
    PreparedJob job(configuration);
    if (observer.on_start) observer.on_start(job.execution());
    return job.run(observer);
  }
}  // namespace sluice::detail
