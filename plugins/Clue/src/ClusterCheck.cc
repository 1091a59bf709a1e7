#include <algorithm>

#include "DataFormats/Calorimeter/interface/HitClusters.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"

namespace sluice::clue {
  namespace {
    struct ClusterCheck : Consumer {
      HostInput<ClusterNumbers> input{this, "input", "The clustered hits"};
      Parameter<Index> clusters{this, "clusters", "How many clusters each event must have"};

      void consume(ScopedContext& ctx) const override {
        Index last = -1;
        for (Index const cluster : ctx.get(input).cluster) last = std::max(last, cluster);
        if (last + 1 != *clusters) throw Error("it has {} clusters, not {}", last + 1, *clusters);
      }
    };
  }  // namespace

  SLUICE_MODULE(ClusterCheck, "Fails the job unless each event has a given number of clusters");
}  // namespace sluice::clue
