#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "Products.h"

namespace {
  SLUICE_KERNEL void unpack(sluice::Index i, sluice::View<RawWord const> words, Pedestals::ConstView pedestals,
                            sluice::Check known, Digis::View out) {
    RawWord const word = words[i];
    if (!known.require(word.channel < pedestals.size(), word.channel)) return;
    out.channel[i] = word.channel;
    out.charge[i] = sluice::max(0, word.adc - pedestals.pedestal[word.channel]);
  }

  struct Unpack : sluice::Producer {
    Input<RawWord[]> words{this, "words", "The raw data"};
    Input<Pedestals> pedestals{this, "pedestals", "What each channel reads without a signal"};
    Output<Digis> digis{this, "digis"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto in = ctx.get(words);
      auto known = ctx.check("there is no channel {}");
      ctx.launch<unpack>(in.size(), in, ctx.get(pedestals), known, ctx.make(digis, in.size()));
    }
  };
}  // namespace

SLUICE_MODULE(Unpack, "Unpacks raw words and subtracts the pedestals");
