#include <cstdio>

#include "DataFormats/Calorimeter/interface/HitClusters.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Job.h"

namespace {
  struct CountSeeds : sluice::Consumer {
    HostInput<sluice::HitClusters> input{this, "input", "Clustered hits"};
    HostAccumulator<sluice::Counter> seeds{this, "seeds"};

    void consume(sluice::ScopedContext& ctx) const override {
      for (bool const is_seed : ctx.get(input).is_seed) ctx.get(seeds).add(is_seed);
    }

    void end_run(sluice::EventId const& last) override { fmt::print("run {}: {} seeds\n", last.run, seeds.of_run()); }
  };
}  // namespace

int main() try {
  auto counter = std::make_shared<CountSeeds>();
  sluice::Job job;
  job.set("events", 20);
  job.add("source", "ShowerGenerator").set("events_per_run", 10);
  job.add("clue", "Clue").set("hits", "source").set("dc", 5.0).set("rhoc", 4.5);
  job.add("count", counter).set("input", "clue");
  job.run();
  fmt::print("{} in all\n", counter->seeds.of_job());
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
