// The code blocks that the manual took from the bundled plugins, word for word, as parts of a user's own modules.

#pragma once

#include <fstream>

#include "DataFormats/Calorimeter/interface/HitClusters.h"
#include "DataFormats/Calorimeter/interface/Hits.h"
#include "Expect.h"
#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Harness.h"
#include "HeterogeneousCore/Framework/interface/Job.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Association.h"
#include "HeterogeneousCore/Table/interface/ReadTable.h"

namespace user {
  SLUICE_TABLE(Values, (float, value));
  SLUICE_TABLE(Energies, (float, energy));
  SLUICE_TABLE(HitRows, (std::int64_t, hit_id), (float, energy));
  SLUICE_TABLE(Clusters, (float, energy), (float, x), (float, y), (std::int32_t, layer), (Links, hits),
               (Scalar<float>, total_energy));

  // accumulators.md

  SLUICE_KERNEL void fill_histogram(Index i, View<float const> values, Histogram::View histogram) {
    histogram.fill(values[i]);
  }

  struct Spectrum : Consumer {
    Input<Values> input{this, "input", "Any table"};
    Parameter<std::string> column{this, "column", "The column to count"};
    Parameter<Index> bins{this, "bins", 2, "Bins of equal width"};
    Parameter<double> low{this, "low", 1, "Where the first bin starts"};
    Parameter<double> high{this, "high", 5, "Where the last bin ends"};
    Accumulator<Histogram> histogram{this, "histogram"};

    void prepare() override {
      input.read_as("value", *column);
      histogram.configure({*bins, *low, *high});
    }

    void consume(ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      ctx.launch<fill_histogram>(in.size(), in.value, ctx.get(histogram));
    }
  };

  // filters.md

  SLUICE_KERNEL void decide(Team<> team, View<float const> energy, float threshold, Index least, Counter::View kept,
                            bool* keeps) {
    Index const count = team.sum(energy.size(), [&](Index i) { return energy[i] >= threshold ? 1 : 0; });
    team.once([&] {
      *keeps = count >= least;
      if (*keeps) kept.add();
    });
  }

  struct Trigger : Producer {
    Input<Energies> input{this, "input", "Any table with a column `energy`"};
    Parameter<float> threshold{this, "threshold", "The least energy of a row that counts"};
    Parameter<Index> count{this, "count", 1, "How many such rows an event needs"};
    Accumulator<Counter> kept{this, "kept"};

    void produce(ScopedContext& ctx) const override {
      auto const keeps = ctx.scalar<bool>();
      ctx.launch_teams<decide>(1, ctx.get(input).energy, *threshold, *count, ctx.get(kept), keeps);
      ctx.keep_if(keeps);
    }
  };

  // products.md

  SLUICE_KERNEL void count_hits(Index cluster, Clusters::View out) {
    out.energy[cluster] = out.x[cluster] = out.y[cluster] = 0;
    out.layer[cluster] = out.hits[cluster].size();
    if (cluster == 0) *out.total_energy = 7;
  }

  struct GroupHits : Producer {
    Input<ClusterNumbers> numbers{this, "numbers", "The cluster of each hit: 0, 1 or -1"};
    Output<Clusters> clusters{this, "clusters"};

    void produce(ScopedContext& ctx) const override {
      auto const of_hits = ctx.get(numbers);
      auto const count = ctx.scalar<Index>();
      ctx.fill(count, 2);
      auto const out = ctx.make(clusters, size_on_device(count, of_hits.capacity()), of_hits.capacity());
      associate(ctx, of_hits.cluster, out.hits.offsets, out.hits.targets);
      ctx.launch<count_hits>(out.size(), out);
    }
  };

  // modules.md

  SLUICE_KERNEL void smear(Index i, float smearing, Random random, View<float> out) {
    float const noise = smearing > 0 ? smearing * random.stream(i).normal() : 0;
    out[i] = noise;
  }

  struct Smear : Producer {
    Output<Values> on_device{this, "on_device"};
    HostOutput<Values> on_host{this, "on_host"};

    void produce(ScopedContext& ctx) const override {
      ctx.launch<smear>(2, 0.5F, ctx.random(), ctx.make(on_device, 2).value);
      auto const out = ctx.make(on_host, 2);
      for (Index i = 0; i < 2; ++i) out.value[i] = 0.5F * ctx.random().stream(i).normal();
      auto random = ctx.random();
      EXPECT(random.uniform() < 1 && random.uniform<double>() >= 0 && random.below(5) < 5);
      EXPECT(random.bits32() != random.bits64());
    }
  };

  // sources.md

  struct ReadRows : Producer {
    Parameter<std::filesystem::path> path{this, "path", "A CSV file"};
    HostOutput<std::int64_t> last{this, "last"};

    void produce(ScopedContext& ctx) const override {
      auto const& file = *path;
      auto const hits = read_table<HitRows>(file);
      ctx.make(last, hits.hit_id[hits.size() - 1]);
    }
  };

  inline void blocks(Device device) {
    std::ofstream("rows.csv") << "event,hit_id,energy\n1,10,0.5\n1,11,1\n2,12,3\n2,13,4\n3,14,5\n";
    auto const all = std::make_shared<Spectrum>();
    auto const kept = std::make_shared<Spectrum>();
    auto const trigger = std::make_shared<Trigger>();
    Job job;
    job.set("backend", std::string(name_of(device.backend())));
    job.add("source", "TableReader").set("files", "rows.csv");
    job.add("trigger", trigger).set("input", "source").set("threshold", 3.0).set("count", 2);
    job.add("all", all).set("input", "source").set("column", "energy");
    job.add("kept", kept).set("input", "source").set("column", "energy").set("only_if", "trigger");
    EXPECT(job.run().events == 3);
    auto const spectrum = all->histogram.of_job();
    EXPECT(spectrum.bins[0] == 1 && spectrum.bins[1] == 2);
    EXPECT(spectrum.below == 1 && spectrum.above == 1 && spectrum.nan == 0);
    EXPECT(trigger->kept.of_job() == 1);
    EXPECT(kept->histogram.of_job().bins[0] == 0 && kept->histogram.of_job().bins[1] == 2);

    Harness group(std::make_shared<GroupHits>());
    std::ranges::copy(Ints{1, -1, 0, 1}, group.make<ClusterNumbers>("numbers", 4).cluster.begin());
    EXPECT(group.run(device.backend()));
    auto const clusters = group.get<Clusters>("clusters");
    EXPECT(clusters.size() == 2 && clusters.layer[1] == 2 && *clusters.total_energy == 7);
    EXPECT(clusters.hits[0][0] == 2 && clusters.hits[1][0] == 0 && clusters.hits[1][1] == 3);

    Harness noise(std::make_shared<Smear>());
    noise.run(device.backend());
    auto const drawn = noise.get<Values>("on_device").value;
    EXPECT(std::ranges::equal(drawn, noise.get<Values>("on_host").value) && drawn[0] != drawn[1]);

    Harness rows(std::make_shared<ReadRows>());
    rows.set("path", "rows.csv");
    rows.run(device.backend());
    EXPECT(rows.get<std::int64_t>("last") == 14);
  }
}  // namespace user
