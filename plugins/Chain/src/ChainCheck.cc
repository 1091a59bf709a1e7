#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "plugins/Chain/src/Samples.h"

namespace sluice::chain {
  namespace {
    struct ChainCheck : Consumer {
      HostInput<Samples> input{this, "input", "The samples of the last step"};
      Parameter<Index> steps{this, "steps", "How many steps they have passed"};

      void prepare() override { steps.require(*steps >= 0 && *steps <= 1000000, "it must be from 0 to 1000000"); }

      void consume(ScopedContext& ctx) const override {
        auto const in = ctx.get(input);
        Index const first = first_value(ctx.event().number) + *steps;
        Index wrong = 0;
        for (Index i = 0, size = in.size(); i < size; ++i)
          wrong += in.value[i] != static_cast<float>(first + i) ? 1 : 0;
        if (wrong > 0) throw Error("{} of its {} samples are wrong", wrong, in.size());
      }
    };
  }  // namespace

  SLUICE_MODULE(ChainCheck, "Ends the benchmark chain, and fails the job unless every sample is right");
}  // namespace sluice::chain
