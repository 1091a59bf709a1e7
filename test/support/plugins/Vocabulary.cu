// One module with each kind of lambda, team operation and reduction. Recorded once for a batch, its teams are threads,
// warps or blocks of a GPU, depending on the size of the events.
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/ScatterAdd.h"

namespace {
  using namespace sluice;

  SLUICE_TABLE(Samples, (float, x));
  SLUICE_TABLE(Ranked, (float, sorted), (Index, positives_before));
  SLUICE_TABLE(Summary, (Scalar<float>, square), (Scalar<float>, most), (Scalar<double>, team_sum),
               (Scalar<Index>, place), (Scalar<bool>, has_large), (Scalar<float>, from_shared), (float, binned));

  struct Vocabulary : Producer {
    Input<Samples> samples{this, "samples", "Any numbers"};
    Output<Ranked> ranked{this, "ranked"};
    Output<Summary> summary{this, "summary"};
    Parameter<Index> bins{this, "bins", 3, "How many sums there are, and cells that a team shares"};

    void produce(ScopedContext& ctx) const override {
      auto x = ctx.get(samples).x;
      auto rows = ctx.make(ranked, x.size());
      auto out = ctx.make(summary, *bins);
      auto spare = ctx.scratch<float>(x.size());
      reduce(ctx, x.size(), SLUICE_LAMBDA((x), (Index i) { return std::tuple(x[i] * x[i], x[i]); }), out.square,
             into(out.most, Max()));
      exclusive_scan(ctx, x.size(), SLUICE_LAMBDA((x), (Index i) { return x[i] > 0; }), rows.positives_before);
      scatter_add(ctx, x.size(), SLUICE_LAMBDA((x, bins), (Index i) { return std::pair(i % bins, x[i]); }), out.binned);
      ctx.launch_teams({1, *bins}, SLUICE_LAMBDA((x, rows, spare, out), (Team<float[]> team) {
                         auto const own = team.shared();
                         team.for_each(own.size(), [&](Index i) { own[i] = x[i % x.size()]; });
                         team.for_each(x.size(), [&](Index i) { rows.sorted[i] = x[i]; });
                         team.sort(x.size(), rows.sorted, spare);
                         double const sum = team.sum(x.size(), [&](Index i) { return x[i] / 3.0; });
                         Index const place = team.reduce(x.size(), [&](Index i) { return x[i]; }, ArgMin()).index;
                         bool const has_large = team.any(x.size(), [&](Index i) { return x[i] > 2; });
                         float const from_shared = team.sum(own.size(), [&](Index i) { return own[i]; });
                         team.once([&] {
                           *out.team_sum = sum;
                           *out.place = place;
                           *out.has_large = has_large;
                           *out.from_shared = from_shared;
                         });
                       }));
    }
  };
}  // namespace

SLUICE_MODULE(Vocabulary, "Sorts and sums in every way");
