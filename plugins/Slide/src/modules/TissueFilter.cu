#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "plugins/Slide/src/StoredImage.h"
#include "plugins/Slide/src/modules/FloatTile.h"
#include "plugins/Slide/src/modules/White.h"

namespace sluice::slide {
  namespace {
    /// Pure black is no tissue: it is what a scanner has left out.
    SLUICE_KERNEL void count_column(Index i, Planes<float const> in, Index channels, PixelBox box, float glass,
                                    Index* total) {
      Index count = 0;
      for (Index y = box.first.y; y < box.end.y; ++y) {
        bool is_stained = false;
        bool is_lit = false;
        for (Index c = 0; c < channels; ++c) {
          is_stained |= in(c, y, box.first.x + i) < glass;
          is_lit |= in(c, y, box.first.x + i) > 0;
        }
        count += is_stained && is_lit ? 1 : 0;
      }
      atomic_add(*total, count);
    }

    SLUICE_KERNEL void decide(Index, Index const* total, double least, bool* keeps) { *keeps = *total >= least; }

    struct TissueFilter : Producer {
      Input<Tile> input{this, "input", "Tiles of a bright-field slide"};
      Parameter<float> glass{this, "glass", 0.8F,
                             "A pixel is tissue if one of its colours is below this share of white"};
      Parameter<float> white{this, "white", std::nullopt, "The value of bare glass; by default the image's white"};
      Parameter<double> least_share{this, "least_share", 0.01,
                                    "The share of its pixels that must be tissue for a tile to be kept"};

      void prepare() override {
        glass.require(*glass > 0 && *glass <= 1, "it must be above 0, and at most 1");
        white.require(!white.is_set() || *white > 0, "it must be positive");
        least_share.require(*least_share >= 0 && *least_share <= 1, "it must be from 0 to 1");
      }

      float threshold(TileForm const& tile) const {
        if (white.is_set()) return *glass * *white;
        auto const largest = static_cast<float>(largest_integer(tile.type));
        if (!glass.is_set() || largest == 0) return *glass * white_of(tile);
        if (auto const* const traits = tile.traits(); traits && traits->white > 0 && *glass * largest > traits->white) {
          throw Error("without `white`, `glass` is a share of {}, which lies above the image's white; set white = {}",
                      largest, traits->white);
        }
        return *glass * largest;
      }

      void produce(ScopedContext& ctx) const override {
        auto const& tile = ctx.get(input);
        auto const box = tile.place.in_image(0);
        Index const width = box.end.x - box.first.x;
        Index const colours = tile.channels < 3 ? 1 : 3;
        auto const total = ctx.scalar<Index>();
        auto const keeps = ctx.scalar<bool>();
        ctx.fill(total, 0);
        ctx.launch<count_column>(width, as_floats(ctx, tile, colours), colours, box, threshold(tile), total);
        ctx.launch<decide>(1, total, *least_share * width * (box.end.y - box.first.y), keeps);
        ctx.keep_if(keeps);
      }
    };
  }  // namespace

  SLUICE_MODULE(TissueFilter, "Rejects the tiles that show only glass");
}  // namespace sluice::slide
