#include <cstdio>

#include "DataFormats/Calorimeter/interface/HitClusters.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"

namespace sluice::clue {
  namespace {
    constexpr Index hits_per_team = 4096;

    SLUICE_KERNEL void count_noise(Team<> team, View<Index const> cluster, Counter::View noise_hits) {
      Index const first = team.index() * hits_per_team;
      auto const count =
          team.sum(min(hits_per_team, cluster.size() - first), [&](Index i) { return cluster[first + i] < 0 ? 1 : 0; });
      team.once([&] { noise_hits.add(count); });
    }

    SLUICE_KERNEL void count_event(Index, View<Index const> cluster, Index const* last_cluster, Counter::View events,
                                   Counter::View hits, Counter::View clusters) {
      events.add();
      hits.add(cluster.size());
      clusters.add(std::int64_t{*last_cluster} + 1);
    }

    struct ClusterSummary : Consumer {
      Input<ClusterNumbers> input{this, "input", "The clustered hits"};

      void consume(ScopedContext& ctx) const override {
        auto const cluster = ctx.get(input).cluster;
        auto const teams = capacity_of(cluster).map([](Index hits) { return divide_up(hits, hits_per_team); });
        ctx.launch_teams<count_noise>(teams, cluster, ctx.get(noise_hits_));
        auto const last_cluster = ctx.scratch<Index>(1);
        reduce(ctx, cluster, last_cluster, -1, Max());
        ctx.launch<count_event>(1, cluster, last_cluster, ctx.get(events_), ctx.get(hits_), ctx.get(clusters_));
      }

      std::optional<double> cpu_nanoseconds_per_row() const override { return 0; }

      void close() override {
        fmt::print("{} events, {} hits, {} clusters, {} hits left as noise\n", events_.of_job(), hits_.of_job(),
                   clusters_.of_job(), noise_hits_.of_job());
        std::fflush(stdout);
      }

     private:
      Accumulator<Counter> events_{this, "events"};
      Accumulator<Counter> hits_{this, "hits"};
      Accumulator<Counter> clusters_{this, "clusters"};
      Accumulator<Counter> noise_hits_{this, "noise_hits"};
    };
  }  // namespace

  SLUICE_MODULE(ClusterSummary, "Prints the job's totals of events, hits, clusters and noise");
}  // namespace sluice::clue
