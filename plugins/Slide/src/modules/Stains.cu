#include <array>

#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Kernel/interface/Exponential.h"
#include "plugins/Slide/src/modules/FloatTile.h"
#include "plugins/Slide/src/modules/White.h"

namespace sluice::slide {
  namespace {
    using Colour = std::array<double, 3>;

    Colour cross(Colour const& a, Colour const& b) {
      return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
    }
    double dot(Colour const& a, Colour const& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

    Colour unit(Colour const& colour) {
      auto const length = sluice::sqrt(dot(colour, colour));
      return {colour[0] / length, colour[1] / length, colour[2] / length};
    }

    /// From the optical densities of red, green and blue to the amount of each stain.
    struct Unmixing {
      float weights[3][3];
    };

    SLUICE_KERNEL void separate(Index2 at, Planes<float const> in, PixelBox image, float white, Unmixing unmixing,
                                Planes<float> out) {
      // Black would have no finite density.
      constexpr float least_light = 1.0F / 255;
      float densities[3];
      for (Index c = 0; c < 3; ++c) densities[c] = -sluice::log(max(in(c, at.y, at.x) / white, least_light));
      for (Index stain = 0; stain < 3; ++stain) {
        auto const& weights = unmixing.weights[stain];
        float const amount = weights[0] * densities[0] + weights[1] * densities[1] + weights[2] * densities[2];
        out(stain, at.y, at.x) = image.holds(at.x, at.y) && amount > 0 ? amount : 0;
      }
    }

    /// The colour deconvolution of Ruifrok and Johnston (2001), whose stains are the default.
    class StainSeparator : public Producer {
     public:
      void prepare() override {
        white_.require(!white_.is_set() || *white_ > 0, "it must be positive");
        stains_.require(stains_->size() == 6 || stains_->size() == 9,
                        "it must be red, green and blue for two or three stains");
        auto const given = [&](std::size_t first) {
          return unit({(*stains_)[first], (*stains_)[first + 1], (*stains_)[first + 2]});
        };
        std::array const stains{given(0), given(3), stains_->size() == 9 ? given(6) : unit(cross(given(0), given(3)))};
        auto const volume = dot(stains[0], cross(stains[1], stains[2]));
        stains_.require(abs(volume) > 1e-6, "no stain may be a mixture of the others");
        traits_ = {};
        for (int stain = 0; stain < 3; ++stain) {
          traits_.channels.push_back(channel_of(stain, stains[stain]));
          auto const normal = cross(stains[(stain + 1) % 3], stains[(stain + 2) % 3]);
          for (int c = 0; c < 3; ++c) unmixing_.weights[stain][c] = static_cast<float>(normal[c] / volume);
        }
      }

      bool may_reject() const override { return false; }

      void produce(ScopedContext& ctx) const override {
        auto const& tile = ctx.get(input_);
        if (tile.channels < 3)
          throw Error("it needs red, green and blue, and its tiles have {} channels", tile.channels);
        ctx.launch<separate>(tile.place.size(), as_floats(ctx, tile, 3), tile.place.in_image(tile.place.tiling.halo),
                             white_.is_set() ? *white_ : white_of(tile), unmixing_,
                             make_floats(ctx, output_, tile, 0, &traits_));
      }

     private:
      /// It has the colour of light that has passed through a little of the stain.
      ImageChannel channel_of(int number, Colour const& density) const {
        constexpr std::array usual_names{"Haematoxylin", "Eosin", "DAB"};
        bool const is_rest = number == 2 && stains_->size() == 6;
        Rgb colour{};
        for (int c = 0; c < 3; ++c) colour[c] = static_cast<std::uint8_t>(255 * sluice::exp(-max(density[c], 0.0)));
        return {!stains_.is_set() ? usual_names[number]
                : is_rest         ? "Residual"
                                  : fmt::format("Stain {}", number + 1),
                colour};
      }

      Input<Tile> input_{this, "input", "Tiles whose first channels are red, green and blue"};
      Output<Tile> output_{this, "tile"};
      Parameter<std::vector<double>> stains_{
          this,
          "stains",
          {0.65, 0.70, 0.29, 0.07, 0.99, 0.11, 0.27, 0.57, 0.78},
          "The optical densities of each stain; by default haematoxylin, eosin and DAB"};
      Parameter<float> white_{this, "white", std::nullopt, "The value of bare glass; by default the image's white"};
      Unmixing unmixing_{};
      ImageTraits traits_;
    };
  }  // namespace

  SLUICE_MODULE(StainSeparator, "Turns the colours of a tile into the amounts of three stains");
}  // namespace sluice::slide
