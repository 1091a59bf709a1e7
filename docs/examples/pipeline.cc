#include <cstdio>

#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Pipeline.h"

SLUICE_TABLE(Energies, (float, energy));

// The plugin with Calibrate must be on SLUICE_PLUGIN_PATH.
int main() try {
  sluice::Job job;
  job.add_input<sluice::Hits>("hits");
  job.add("calibrate", "Calibrate").set("hits", "source").set("gain", 2.0);
  job.add_output<Energies>("calibrate");
  sluice::Pipeline const pipeline(job);

  for (float const weight : {1.5F, 4.0F}) {
    sluice::Events events;
    events.add();
    auto hits = events.make<sluice::Hits>("hits", 1);
    hits.x[0] = hits.y[0] = 0;
    hits.layer[0] = 0;
    hits.weight[0] = weight;
    auto const result = pipeline.run(events);
    fmt::print("{} GeV\n", result.outputs.get<Energies>("calibrate", 0).energy[0]);
  }
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
