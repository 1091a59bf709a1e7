#include <set>

#include "DataFormats/Calorimeter/interface/Hits.h"
#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

using sluice::Hits;

SLUICE_TABLE(Mask, (bool, is_dead));

namespace {
  struct Layers {
    std::set<int> numbers;
  };

  struct LayersOnDevice {
    sluice::DeviceSpan<int> numbers;
  };

  LayersOnDevice to_device(sluice::ToDevice& transfer, Layers const& from) {
    return {transfer.copy(std::vector(from.numbers.begin(), from.numbers.end()))};
  }

  struct DeadLayers : sluice::ConditionProducer {
    HostOutput<Layers> dead{this, "dead"};
    Parameter<std::vector<int>> layers{this, "layers", "Those that do not work"};

    sluice::Validity produce(sluice::ConditionContext& ctx) override {
      ctx.make(dead)->numbers.insert(layers->begin(), layers->end());
      return sluice::Validity::forever();
    }
  };

  SLUICE_KERNEL void mark(sluice::Index i, Hits::ConstView hits, sluice::View<int const> dead, Mask::View out) {
    out.is_dead[i] = false;
    for (int const layer : dead) out.is_dead[i] |= hits.layer[i] == layer;
  }

  struct MaskLayers : sluice::Producer {
    Input<Hits> hits{this, "hits", "Hits to mark"};
    Input<Layers> dead{this, "dead", "The layers that do not work"};
    Output<Mask> mask{this, "mask"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(hits);
      ctx.launch<mark>(in.size(), in, ctx.get(dead).numbers, ctx.make(mask, in.size()));
    }
  };
}  // namespace

SLUICE_MODULE(DeadLayers, "Lists the layers that do not work");
SLUICE_MODULE(MaskLayers, "Marks the hits in dead layers");
