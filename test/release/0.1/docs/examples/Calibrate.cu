#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

using sluice::Hits;

SLUICE_TABLE(Energies, (float, energy));

namespace {
  SLUICE_KERNEL void scale(sluice::Index i, Hits::ConstView hits, float gain, Energies::View out) {
    out.energy[i] = gain * hits.weight[i];
  }

  struct Calibrate : sluice::Producer {
    Input<Hits> hits{this, "hits", "Hits to calibrate"};
    Output<Energies> energies{this, "energies"};
    Parameter<float> gain{this, "gain", 1.0F, "GeV per count"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(hits);                   // on this device, ready in this queue
      auto out = ctx.make(energies, in.size());  // from the caching allocator
      ctx.launch<scale>(in.size(), in, *gain, out);
    }
  };
}  // namespace

SLUICE_MODULE(Calibrate, "Scales hit weights to energies");
