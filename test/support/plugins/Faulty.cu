#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace {
  SLUICE_TABLE(Column, (float, x));

  SLUICE_KERNEL void write_to(sluice::Index i, float* out) { out[i] = 1; }

  struct Faulty : sluice::Producer {
    Input<Column> input{this, "input", "Values"};
    Output<Column> output{this, "values"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto const out = ctx.make(output, ctx.get(input).size());
      ctx.launch<write_to>(out.size(), ctx.event().number == 37 ? sluice::DeviceSpan<float>() : out.x);
      co_await ctx.read(out.x);
    }
  };
}  // namespace

SLUICE_MODULE(Faulty, "Writes through a null pointer at event 37");
