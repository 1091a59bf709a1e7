#include "HeterogeneousCore/Framework/interface/Producer.h"

using namespace sluice;

namespace {
  SLUICE_TABLE(Operands, (float, a), (float, b), (float, c));
  SLUICE_TABLE(Results, (float, result));

  SLUICE_KERNEL void product_and_sum(Index i, Operands::ConstView in, Results::View out) {
    out.result[i] = in.a[i] * in.b[i] + in.c[i];
  }

  /// Shows that a fused operation would be seen.
  SLUICE_KERNEL void fused_on_purpose(Index i, Operands::ConstView in, Results::View out) {
    out.result[i] = std::fma(in.a[i], in.b[i], in.c[i]);
  }

  struct Affine : Producer {
    Input<Operands> input{this, "input", "The operands"};
    Output<Results> output{this, "results"};
    Parameter<bool> fuses{this, "fuses", false, "Whether to round only once"};

    void produce(ScopedContext& ctx) const override {
      auto const in = ctx.get(input);
      auto const out = ctx.make(output, in.size());
      if (*fuses) return ctx.launch<fused_on_purpose>(in.size(), in, out);
      ctx.launch<product_and_sum>(in.size(), in, out);
    }
  };
}  // namespace

SLUICE_MODULE(Affine, "Computes a * b + c");
