// At the edge of the image these repeat its last pixel, so their result does not depend on the tiling.

#include <numeric>

#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "plugins/Slide/src/modules/FloatTile.h"

namespace sluice::slide {
  namespace {
    SLUICE_KERNEL Index clamped(Index at, Index first, Index end) { return min(max(at, first), end - 1); }

    /// The output is narrower than the input by the radius at each end of the axis.
    template <bool AlongX>
    SLUICE_KERNEL void blur(Index3 at, Planes<float const> in, PixelBox image, View<float const> weights, Index2 shift,
                            Planes<float> out) {
      Index const x = at.x + shift.x;
      Index const y = at.y + shift.y;
      Index const radius = weights.capacity() / 2;
      float sum = 0;
      for (Index k = 0; k < weights.capacity() && image.holds(x, y); ++k) {
        sum += weights[k] * (AlongX ? in(at.z, y, clamped(x + k - radius, image.first.x, image.end.x))
                                    : in(at.z, clamped(y + k - radius, image.first.y, image.end.y), x));
      }
      out(at.z, at.y, at.x) = with_plain_nan(sum);
    }

    class GaussianFilter : public Producer {
     public:
      void prepare() override {
        sigma_.require(*sigma_ > 0 && *sigma_ <= 1000, "it must be positive, and at most 1000");
        auto const radius = static_cast<Index>(std::lround(reach_in_sigmas * *sigma_));
        std::vector<double> heights(2 * radius + 1);
        for (Index k = -radius; k <= radius; ++k)
          heights[k + radius] = sluice::exp(-0.5 * (k / *sigma_) * (k / *sigma_));
        auto const total = std::accumulate(heights.begin(), heights.end(), 0.0);
        for (double const height : heights) weights_.push_back(static_cast<float>(height / total));
      }

      bool may_reject() const override { return false; }

      void produce(ScopedContext& ctx) const override {
        auto const& tile = ctx.get(input_);
        auto const radius = static_cast<Index>(weights_.size() / 2);
        auto const out = make_floats(ctx, output_, tile, radius);
        auto const in = as_floats(ctx, tile, tile.channels);
        auto const weights = ctx.scratch<float>(2 * radius + 1);
        ctx.upload(weights, weights_);
        auto image = tile.place.in_image(tile.place.tiling.halo);
        Index3 const half_done{out.size.x, in.size.y, tile.channels};
        Planes<float> const rows{ctx.scratch<float>(volume(half_done)).device_pointer(), {out.size.x, in.size.y}};
        ctx.launch<blur<true>>(half_done, in, image, weights, Index2{radius, 0}, rows);
        image.first.x -= radius;
        image.end.x -= radius;
        ctx.launch<blur<false>>(Index3{out.size.x, out.size.y, tile.channels},
                                Planes<float const>{rows.cells, rows.size}, image, weights, Index2{0, radius}, out);
      }

     private:
      static constexpr double reach_in_sigmas = 4;

      Input<Tile> input_{this, "input", "Tiles with a halo of at least 4 sigma"};
      Output<Tile> output_{this, "tile"};
      Parameter<double> sigma_{this, "sigma", "The standard deviation, in pixels"};
      std::vector<float> weights_;
    };

    SLUICE_KERNEL void sobel(Index3 at, Planes<float const> in, PixelBox image, Planes<float> out) {
      auto const pixel = [&](Index dy, Index dx) {
        return in(at.z, clamped(at.y + 1 + dy, image.first.y, image.end.y),
                  clamped(at.x + 1 + dx, image.first.x, image.end.x));
      };
      float const along_x =
          (pixel(-1, 1) - pixel(-1, -1)) + 2 * (pixel(0, 1) - pixel(0, -1)) + (pixel(1, 1) - pixel(1, -1));
      float const along_y =
          (pixel(1, -1) - pixel(-1, -1)) + 2 * (pixel(1, 0) - pixel(-1, 0)) + (pixel(1, 1) - pixel(-1, 1));
      out(at.z, at.y, at.x) =
          image.holds(at.x + 1, at.y + 1) ? with_plain_nan(sluice::sqrt(along_x * along_x + along_y * along_y)) : 0;
    }

    struct SobelFilter : Producer {
      Input<Tile> input{this, "input", "Tiles with a halo of at least 1"};
      Output<Tile> output{this, "tile"};

      bool may_reject() const override { return false; }

      void produce(ScopedContext& ctx) const override {
        auto const& tile = ctx.get(input);
        auto const out = make_floats(ctx, output, tile, 1);
        ctx.launch<sobel>(Index3{out.size.x, out.size.y, tile.channels}, as_floats(ctx, tile, tile.channels),
                          tile.place.in_image(tile.place.tiling.halo), out);
      }
    };
  }  // namespace

  SLUICE_MODULE(GaussianFilter, "Blurs each channel of a tile");
  SLUICE_MODULE(SobelFilter, "Gives the size of the gradient in each channel of a tile");
}  // namespace sluice::slide
