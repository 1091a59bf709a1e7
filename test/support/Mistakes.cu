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

  struct Careless : sluice::Producer {
    Input<Hits> input{this, "input", "Hits"};
    Output<Hits> output{this, "output"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      auto const out = ctx.make(output, in.size());
      ctx.launch<assign_layer>(in.size(), out);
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
