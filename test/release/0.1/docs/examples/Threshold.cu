#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"

namespace {
  SLUICE_KERNEL void cut(sluice::Index3 at, sluice::ArrayView<std::uint8_t const> in, int level,
                         sluice::ArrayView<std::uint8_t> out) {
    out(at.z, at.y, at.x) = in(at.z, at.y, at.x) > level ? 1 : 0;
  }

  struct Threshold : sluice::Producer {
    Input<sluice::Tile> input{this, "input", "Tiles of 8 bits"};
    Output<sluice::Tile> mask{this, "mask"};
    Parameter<int> level{this, "level", 128, "Values above it become 1, and the others 0"};

    void produce(sluice::ScopedContext& ctx) const override {
      auto const& in = ctx.get(input);
      auto const out = sluice::make_tile(ctx, mask, in);  // of the same form
      auto const [width, height] = in.place.size();       // with the halo
      ctx.launch<cut>({width, height, in.channels}, in.array<std::uint8_t>(), *level, out.array<std::uint8_t>());
    }
  };
}  // namespace

SLUICE_MODULE(Threshold, "Makes a mask of each channel");
