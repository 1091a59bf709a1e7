// Built into two plugins, whose kernels have the same name and signature but another FACTOR.

#include "HeterogeneousCore/Framework/interface/Producer.h"

SLUICE_TABLE(Column, (float, x));

SLUICE_KERNEL void scale(sluice::Index i, Column::ConstView in, Column::View out) { out.x[i] = FACTOR * in.x[i]; }

struct Scale : sluice::Producer {
  Input<Column> input{this, "input", "Values"};
  Output<Column> output{this, "scaled"};

  void produce(sluice::ScopedContext& ctx) const override {
    auto const in = ctx.get(input);
    ctx.launch<scale>(in.size(), in, ctx.make(output, in.size()));
  }
};

#if FACTOR == 2
using Twice = Scale;
SLUICE_MODULE(Twice, "Multiplies by 2");
#else
using Thrice = Scale;
SLUICE_MODULE(Thrice, "Multiplies by 3");
#endif
