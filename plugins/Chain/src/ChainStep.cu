#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "plugins/Chain/src/Samples.h"

namespace sluice::chain {
  namespace {
    SLUICE_KERNEL void add_one(Index i, Samples::ConstView in, Samples::View out) { out.value[i] = in.value[i] + 1; }

    struct ChainStep : Producer {
      Input<Samples> input{this, "input", "The samples of the step before"};
      Output<Samples> output{this, "samples"};

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        ctx.launch<add_one>(in.size(), in, ctx.make(output, in.size()));
      }
    };
  }  // namespace

  SLUICE_MODULE(ChainStep, "One step of the benchmark chain: adds 1 to each sample");
}  // namespace sluice::chain
