// Allocates and copies on the device from a file that nvcc never sees, which needs no device code.

#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace {
  SLUICE_TABLE(Column, (float, x));

  struct Duplicate : sluice::Producer {
    Input<Column> input{this, "input", "Values"};
    Output<Column> output{this, "copy"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      ctx.copy(ctx.make(output, in.size()).x, in.x);
    }
  };

  /// A filter that declares nothing about being one.
  struct EvenEvents : sluice::Producer {
    void produce(sluice::ScopedContext& ctx) const override {
      if (ctx.event().number % 2 != 0) ctx.reject();
    }
  };
}  // namespace

SLUICE_MODULE(Duplicate, "Copies a column");
SLUICE_MODULE(EvenEvents, "Rejects the events with odd numbers");
