#include "DataFormats/Array/interface/ArrayCopy.h"
#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "plugins/Slide/src/Mean.h"

namespace sluice::slide {
  namespace {
    struct TileLayout : Producer {
      Input<Tile> input{this, "input", "The tiles"};
      Output<Tile> output{this, "tile"};
      Parameter<std::string> order{this, "order", "planar, with a channel after another, or interleaved"};

      void prepare() override {
        order.require(*order == "planar" || *order == "interleaved", "it must be planar or interleaved");
      }

      bool may_reject() const override { return false; }

      void produce(ScopedContext& ctx) const override {
        auto const& in = ctx.get(input);
        TileForm form = in;
        form.order = *order == "planar" ? PixelOrder::planar : PixelOrder::interleaved;
        auto const out = make_tile(ctx, output, form);
        visit_pixel_type(in.type,
                         [&]<class T>(std::type_identity<T>) { copy_array(ctx, out.array<T>(), in.array<T const>()); });
      }
    };

    /// `averaged` is the side of the part of a block that counts: one pixel, for labels.
    /// `skipped` is the part of the halo that makes no whole block.
    template <class T>
    SLUICE_KERNEL void average(Index3 at, ArrayView<T const> in, PixelBox image, Index factor, Index averaged,
                               Index skipped, ArrayView<T> out) {
      Index2 const first{skipped + at.x * factor, skipped + at.y * factor};
      SumOf<T> sum = 0;
      Index count = 0;
      for (Index y = max(first.y, image.first.y); y < min(first.y + averaged, image.end.y); ++y) {
        for (Index x = max(first.x, image.first.x); x < min(first.x + averaged, image.end.x); ++x, ++count)
          sum += in(at.z, y, x);
      }
      out(at.z, at.y, at.x) = count > 0 ? mean_of<T>(sum, count) : T{};
    }

    struct Downsample : Producer {
      Input<Tile> input{this, "input", "The tiles"};
      Output<Tile> output{this, "tile"};
      Parameter<Index> factor{this, "factor", 2, "The side of the blocks of pixels that become one"};

      void prepare() override { factor.require(*factor >= 1 && *factor <= 128, "it must be from 1 to 128"); }

      bool may_reject() const override { return false; }

      void produce(ScopedContext& ctx) const override {
        auto const& in = ctx.get(input);
        auto const halo = in.place.tiling.halo;
        TileForm form{reduced(in.place), in.type, in.channels};
        form.set_traits(in.traits());
        auto const out = make_tile(ctx, output, form);
        Index const averaged = in.traits() && in.traits()->are_labels ? 1 : *factor;
        auto const [width, height] = out.place.size();
        visit_pixel_type(in.type, [&, size = Index3{width, height, in.channels}]<class T>(std::type_identity<T>) {
          ctx.launch<average<T>>(size, in.array<T const>(), in.place.in_image(halo), *factor, averaged, halo % *factor,
                                 out.array<T>());
        });
      }

     private:
      TilePlace reduced(TilePlace place) const {
        auto& tiling = place.tiling;
        auto const reduce = [&](std::int64_t& length, Index& side) {
          // The only tile along an axis ends where the image does.
          if (side % *factor != 0 && side < length) {
            throw Error("the factor {} does not divide the tiles' side of {}; set the reader's tile_size", *factor,
                        side);
          }
          length = divide_up<std::int64_t>(length, *factor);
          side = divide_up(side, *factor);
        };
        reduce(tiling.width, tiling.tile_width);
        reduce(tiling.height, tiling.tile_height);
        tiling.enlarge_pixels(*factor, *factor);
        tiling.halo /= *factor;
        return place;
      }
    };
  }  // namespace

  SLUICE_MODULE(TileLayout, "Changes how a tile's channels lie in memory");
  SLUICE_MODULE(Downsample, "Shrinks tiles, by the means of blocks of pixels");
}  // namespace sluice::slide
