#include <cmath>

#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace sluice::trigger {
  namespace {
    template <class T>
    SLUICE_KERNEL void decide(Team<> team, View<T const> energy, double threshold, Index least, Counter::View kept,
                              bool* keeps) {
      Index const count = team.sum(
          energy.size(), [&](Index i) { return compared_value(energy[i], CutPrecision::column) >= threshold ? 1 : 0; });
      team.once([&] {
        *keeps = count >= least;
        if (*keeps) kept.add();
      });
    }

    struct EnergyTrigger : Producer {
      ColumnInput input{this, "input", "Any table with a column `energy`, of any type of number", "energy",
                        CutPrecision::column};
      Parameter<double> threshold{this, "threshold", "The least energy of a row that counts"};
      Parameter<Index> count{this, "count", 1, "How many such rows an event needs"};
      Accumulator<Counter> kept{this, "kept"};

      void prepare() override {
        threshold.require(!std::isnan(*threshold), "it must be a number");
        count.require(*count >= 0, "it cannot be negative");
      }

      void produce(ScopedContext& ctx) const override {
        auto const keeps = ctx.scalar<bool>();
        ctx.visit(input, [&]<class T>(DeviceSpan<T const> const& energy) {
          ctx.launch_teams<decide<T>>(1, energy, *threshold, *count, ctx.get(kept), keeps);
        });
        ctx.keep_if(keeps);
      }
    };
  }  // namespace

  SLUICE_MODULE(EnergyTrigger, "Keeps the events that have enough rows at or above an energy");
}  // namespace sluice::trigger
