#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"

using sluice::Hits;
using sluice::Index;

namespace {
  SLUICE_KERNEL void mark(Index i, Hits::ConstView hits, float threshold, bool* kept) {
    kept[i] = hits.weight[i] >= threshold;
  }

  SLUICE_KERNEL void gather(Index i, Hits::ConstView in, bool const* kept, Index const* places, Hits::View out) {
    if (!kept[i]) return;
    out.x[places[i]] = in.x[i];
    out.y[places[i]] = in.y[i];
    out.layer[places[i]] = in.layer[i];
    out.weight[places[i]] = in.weight[i];
  }

  struct SelectHits : sluice::Producer {
    Input<Hits> hits{this, "hits", "Hits to select from"};
    Output<Hits> selected{this, "selected"};
    Parameter<float> threshold{this, "threshold", "The least weight that is kept"};

    void prepare() override { threshold.require(*threshold > 0, "it must be positive"); }

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(hits);
      auto kept = ctx.scratch<bool>(in.size());
      auto places = ctx.scratch<Index>(in.size());
      auto count = ctx.scalar<Index>();
      ctx.launch<mark>(in.size(), in, *threshold, kept);
      sluice::exclusive_scan(ctx, kept, places, count);
      auto out = ctx.make(selected, sluice::size_on_device(count, in.capacity()));
      ctx.launch<gather>(in.size(), in, kept, places, out);
    }
  };
}  // namespace

SLUICE_MODULE(SelectHits, "Keeps the hits at or above a weight, in order");
