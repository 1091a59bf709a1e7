// Compiles as it stands, and must stop compiling with any one of its mistakes defined.

#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

using sluice::Hits;

int only_on_host(int value);

namespace {
  SLUICE_KERNEL void assign_layer(sluice::Index i, Hits::View out) {
#ifdef KERNEL_CALLS_HOST_FUNCTION
    out.layer[i] = only_on_host(i);
#else
    out.layer[i] = i;
#endif
  }

  SLUICE_KERNEL void shift(sluice::Index i, sluice::View<int> values, int by) { values[i] += by; }

  struct Careless : sluice::Producer {
    Input<Hits> input{this, "input", "Hits"};
    Output<Hits> output{this, "output"};
    Parameter<int> by{this, "by", 1, "The shift"};
#ifdef INPUT_LACKS_THIS
    Input<Hits> other{"other", "Hits"};
#endif
#ifdef OUTPUT_HAS_DESCRIPTION
    Output<Hits> other{this, "other", "Hits"};
#endif
#ifdef PARAMETER_LACKS_DESCRIPTION
    Parameter<float> gain{this, "gain", 2.0F};
#endif

    void produce(sluice::ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      auto const out = ctx.make(output, in.size());
      ctx.launch<assign_layer>(in.size(), out);
      ctx.launch<shift>(in.size(), out.layer, *by);
#ifdef PARAMETER_LACKS_STAR
      ctx.launch<shift>(in.size(), out.layer, by);
#endif
#ifdef FRACTION_IS_LOST
      ctx.launch<shift>(in.size(), out.layer, 0.5F);
#endif
#ifdef DEVICE_VALUE_AS_NUMBER
      ctx.launch<shift>(in.size(), out.layer, ctx.scalar<int>());
#endif
#ifdef KERNEL_IS_LAMBDA
      constexpr auto nothing = [](sluice::Index){};
      ctx.launch<nothing>(in.size());
#endif
#ifdef TABLE_LACKS_SIZE
      ctx.make(output);
#endif
#ifdef HOST_INDEXES_DEVICE_PRODUCT
      if (in.x[0] > 0) return;
#endif
#ifdef KERNEL_WRITES_INPUT
      ctx.launch<assign_layer>(in.size(), in);
#endif
    }
  };
}  // namespace

SLUICE_MODULE(Careless, "Holds the usual mistakes");
