#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "Products.h"

using sluice::Index;

namespace {
  struct Partial {
    std::int64_t sums[256];
  };

  SLUICE_KERNEL void total_charge(sluice::Team<Partial> team, sluice::View<int const> charge, std::int64_t* total) {
    auto& partial = team.shared().sums;
    team.for_each(256, [&](Index t) {
      partial[t] = 0;
      for (Index i = t; i < charge.size(); i += 256) partial[t] += charge[i];
    });
    for (Index half = 128; half > 0; half /= 2) {
      team.for_each(half, [&](Index t) { partial[t] += partial[t + half]; });
    }
    team.once([&] { *total = partial[0]; });
  }

  struct MergedCharge : sluice::Producer {
    Input<Digis> digis{this, "digis", "The unpacked channels"};
    Output<Charge> charge{this, "charge"};

    void produce(sluice::ScopedContext& ctx) const override {
      ctx.launch_teams<total_charge>(1, ctx.get(digis).charge, ctx.make(charge, 1).total);
    }
  };
}  // namespace

SLUICE_MODULE(MergedCharge, "Sums an event's charge, with one launch for each batch");
