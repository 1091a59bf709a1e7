#include <cstdio>

#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "plugins/Clue/src/ClusterTally.h"

namespace sluice::clue {
  namespace {
    struct ClusterSummary : Consumer {
      HostInput<ClusterNumbers> input{this, "input", "The clustered hits"};

      void consume(ScopedContext& ctx) const override {
        auto const hits = ctx.get(input);
        ClusterTally const found(hits);
        ctx.get(events_).add();
        ctx.get(hits_).add(hits.size());
        ctx.get(clusters_).add(found.clusters);
        ctx.get(noise_hits_).add(found.noise_hits);
      }

      void close() override {
        fmt::print("{} events, {} hits, {} clusters, {} hits left as noise\n", events_.of_job(), hits_.of_job(),
                   clusters_.of_job(), noise_hits_.of_job());
        std::fflush(stdout);
      }

     private:
      HostAccumulator<Counter> events_{this, "events"};
      HostAccumulator<Counter> hits_{this, "hits"};
      HostAccumulator<Counter> clusters_{this, "clusters"};
      HostAccumulator<Counter> noise_hits_{this, "noise_hits"};
    };
  }  // namespace

  SLUICE_MODULE(ClusterSummary, "Prints the job's totals of events, hits, clusters and noise");
}  // namespace sluice::clue
