#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Select.h"

using sluice::Hits;
using sluice::Index;

namespace {
  struct AtLeast {
    float least;
    SLUICE_KERNEL bool operator()(float weight) const { return weight >= least; }
  };

  struct SelectHits : sluice::Producer {
    Input<Hits> hits{this, "hits", "Hits to select from"};
    Output<Hits> selected{this, "selected"};
    Parameter<float> threshold{this, "threshold", "The least weight that is kept"};

    void prepare() override { threshold.require(*threshold > 0, "it must be positive"); }

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(hits);
      auto room = ctx.scratch<Index>(sluice::capacity_of(in));
      auto kept = sluice::select_indices(ctx, in.weight, AtLeast{*threshold}, room, ctx.scalar<Index>());
      auto out = ctx.make(selected, kept.size());
      sluice::gather(ctx, kept, in.x, out.x);
      sluice::gather(ctx, kept, in.y, out.y);
      sluice::gather(ctx, kept, in.layer, out.layer);
      sluice::gather(ctx, kept, in.weight, out.weight);
    }
  };
}  // namespace

SLUICE_MODULE(SelectHits, "Keeps the hits at or above a weight, in order");
