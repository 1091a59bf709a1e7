#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "plugins/Clue/src/ClusterTally.h"

namespace sluice::clue {
  namespace {
    struct ClusterCheck : Consumer {
      HostInput<ClusterNumbers> input{this, "input", "The clustered hits"};
      Parameter<Index> clusters{this, "clusters", "How many clusters each event must have"};

      void consume(ScopedContext& ctx) const override {
        ClusterTally const found(ctx.get(input));
        if (found.clusters != *clusters) throw Error("it has {} clusters, not {}", found.clusters, *clusters);
      }
    };
  }  // namespace

  SLUICE_MODULE(ClusterCheck, "Fails the job unless each event has a given number of clusters");
}  // namespace sluice::clue
