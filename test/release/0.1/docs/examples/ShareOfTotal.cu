#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Launch/interface/Reduce.h"

namespace {
  SLUICE_TABLE(WithEnergy, (float, energy));
  SLUICE_TABLE(Shares, (float, share));

  SLUICE_KERNEL void scale(sluice::Index i, float const* energy, float total, float* share) {
    share[i] = energy[i] / total;
  }

  struct ShareOfTotal : sluice::Producer {
    Input<WithEnergy> input{this, "input", "Any table with a column `energy`"};
    Output<Shares> shares{this, "shares"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(input);
      auto sum = ctx.scalar<float>();
      sluice::reduce(ctx, in.energy, sum);
      float const total = co_await ctx.read(sum);
      if (total < 0) throw sluice::Error("its total energy is {}", total);
      ctx.launch<scale>(in.size(), in.energy, total, ctx.make(shares, in.size()).share);
    }
  };
}  // namespace

SLUICE_MODULE(ShareOfTotal, "Gives each row its share of the event's energy");
