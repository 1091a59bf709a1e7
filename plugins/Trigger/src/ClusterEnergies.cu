#include "DataFormats/Calorimeter/interface/Clusters.h"
#include "DataFormats/Calorimeter/interface/HitClusters.h"
#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Association.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"

namespace sluice::trigger {
  namespace {
    SLUICE_KERNEL void count_clusters(Index, Hits::ConstView hits, ClusterNumbers::ConstView numbers, Check same_size,
                                      Index* highest) {
      same_size.require(numbers.size() == hits.size(), numbers.size());
      *highest = min(*highest, max_index - 1) + 1;
    }

    /// Hits are added in the order of their indices, so the sums are the same everywhere.
    SLUICE_KERNEL void sum_cluster(Index cluster, Hits::ConstView hits, Clusters::View out) {
      double energy = 0;
      double x = 0;
      double y = 0;
      auto const own = out.hits[cluster];
      for (Index const hit : own) {
        energy += hits.weight[hit];
        x += double{hits.weight[hit]} * hits.x[hit];
        y += double{hits.weight[hit]} * hits.y[hit];
      }
      out.energy[cluster] = static_cast<float>(energy);
      out.x[cluster] = static_cast<float>(x / energy);
      out.y[cluster] = static_cast<float>(y / energy);
      out.layer[cluster] = own.size() > 0 ? hits.layer[own[0]] : -1;
    }

    struct ClusterEnergies : Producer {
      Input<Hits> hits{this, "hits", "The hits"};
      Input<ClusterNumbers> numbers{this, "clusters", "The cluster of each hit, or -1"};
      Output<Clusters> clusters{this, "clusters"};

      bool may_reject() const override { return false; }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(hits);
        auto const of_hits = ctx.get(numbers);
        auto const count = ctx.scalar<Index>();
        reduce(ctx, of_hits.cluster, count, -1, Max{});
        ctx.launch<count_clusters>(1, in, of_hits,
                                   ctx.check("there are {} cluster numbers, which is not one for each hit"), count);
        auto const out = ctx.make(clusters, size_on_device(count, capacity_of(of_hits)), capacity_of(of_hits));
        associate(ctx, of_hits.cluster, out.hits.offsets, out.hits.targets);
        ctx.launch<sum_cluster>(out.size(), in, out);
        reduce(ctx, out.energy, out.total_energy);
      }
    };
  }  // namespace

  SLUICE_MODULE(ClusterEnergies, "Gives each cluster its hits, energy and position");
}  // namespace sluice::trigger
