#include "DataFormats/Calorimeter/interface/Gains.h"
#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace sluice::trigger {
  namespace {
    SLUICE_KERNEL void apply_gain(Index i, Hits::ConstView in, Gains::ConstView gains, float smearing, Random random,
                                  Check has_gain, Hits::View out) {
      Index const layer = in.layer[i];
      if (!has_gain.require(layer >= 0 && layer < gains.size(), layer)) return;
      float const noise = smearing > 0 ? smearing * random.stream(i).normal() : 0;
      out.x[i] = in.x[i];
      out.y[i] = in.y[i];
      out.layer[i] = layer;
      out.weight[i] = in.weight[i] * gains.gain[layer] * (1 + noise);
    }

    struct ApplyGains : Producer {
      Input<Hits> hits{this, "hits", "The hits to calibrate"};
      Input<Gains> gains{this, "gains", "The gain of each layer"};
      Output<Hits> calibrated{this, "hits"};
      Parameter<float> smearing{this, "smearing", 0, "For simulation: the relative standard deviation of random noise"};

      void prepare() override { smearing.require(*smearing >= 0 && *smearing <= 1, "it must be from 0 to 1"); }

      bool may_reject() const override { return false; }

      void produce(ScopedContext& ctx) const override {
        auto const in = ctx.get(hits);
        ctx.launch<apply_gain>(in.size(), in, ctx.get(gains), *smearing, ctx.random(),
                               ctx.check("layer {} has no gain"), ctx.make(calibrated, in.size()));
      }
    };
  }  // namespace

  SLUICE_MODULE(ApplyGains, "Multiplies each hit's weight by the gain of its layer");
}  // namespace sluice::trigger
