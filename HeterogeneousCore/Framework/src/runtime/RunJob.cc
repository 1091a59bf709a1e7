#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"

#include "HeterogeneousCore/Framework/interface/detail/OwnFile.h"
#include "HeterogeneousCore/Framework/src/graph/CompileModules.h"
#include "HeterogeneousCore/Framework/src/graph/Drawing.h"
#include "HeterogeneousCore/Framework/src/runtime/PreparedJob.h"

namespace sluice::detail {
  void load_plugins_of(Configuration const& configuration) { JobSettings const settings(configuration.job); }

  JobOutline check_job(Configuration const& configuration) {
    JobSettings const settings(configuration.job);
    Graph const graph(configuration);
    auto outline = outline_of(*Schedule(graph, false).graph);
    if (auto const log = settings.memory_log()) {
      require_own_file("memory log", log->string(), outline.files, configuration);
      outline.files.push_back(log->string());
    }
    return outline;
  }

  std::vector<std::string> compile_job(Configuration const& configuration) {
    JobSettings const settings(configuration.job);
    return check_kernels(Graph(configuration), settings.chosen_backend());
  }

  std::string draw_job(Configuration const& configuration) {
    JobSettings const settings(configuration.job);
    Graph const graph(configuration);
    return draw(Schedule(graph, false));
  }

  Report run_job(Configuration const& configuration, JobObserver const& observer) {
    PreparedJob job(configuration);
    if (observer.on_start) observer.on_start(job.execution());
    return job.run(observer);
  }
}  // namespace sluice::detail
