#include "plugins/Slide/src/openslide/SceneImage.h"

#include <algorithm>
#include <cmath>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/Slide/src/TileCutter.h"
#include "plugins/Slide/src/Vectorised.h"

namespace sluice::slide {
  namespace {
    constexpr double white = 255;

    /// Lays premultiplied ARGB over the background, into three planes of `count` pixels.
    [[gnu::always_inline]] inline void flatten(std::uint32_t const* __restrict from, std::size_t count, Rgb background,
                                               std::uint8_t* __restrict to) {
      for (std::size_t i = 0; i < count; ++i) {
        std::uint32_t const pixel = from[i];
        std::uint32_t const clear = 255 - (pixel >> 24U);
        auto const over = [&](unsigned shift, std::uint32_t behind) {
          // This is the nearest to clear * behind / 255.
          auto const product = clear * behind + 128;
          return static_cast<std::uint8_t>((pixel >> shift) + ((product + (product >> 8U)) >> 8U));
        };
        to[i] = over(16, background[0]);
        to[count + i] = over(8, background[1]);
        to[2 * count + i] = over(0, background[2]);
      }
    }

    class DrawnImage : public StoredImage {
     public:
      void decode(PieceId const& piece, std::span<std::byte> to) const final {
        thread_local std::vector<std::uint32_t> argb;
        argb.resize(to.size() / 3);
        try {
          draw(piece, argb);
        } catch (Error const& error) {
          throw Error("{}: the tile at x = {}, y = {}: {}", slide_->path().string(),
                      piece.column * form_.pieces.tile_width - form_.margin.x,
                      piece.row * form_.pieces.tile_height - form_.margin.y, error.what());
        }
        vectorised<flatten>(argb.data(), argb.size(), background_, reinterpret_cast<std::uint8_t*>(to.data()));
      }

      std::filesystem::path defining_file() const final { return slide_->path(); }

     protected:
      DrawnImage(std::shared_ptr<OpenSlide const> slide, Tiling const& pieces, ImageTraits traits)
          : slide_(std::move(slide)), background_(slide_->background()) {
        form_ = {pieces, ColumnType::uint8, 3, 3};
        form_.check("tile");
        traits_ = std::move(traits);
      }

      virtual void draw(PieceId const& piece, std::span<std::uint32_t> to) const = 0;

      std::shared_ptr<OpenSlide const> slide_;

     private:
      Rgb background_;
    };

    /// Whole tiles of the file where they lie on a grid, so that OpenSlide decodes each once. Elsewhere it decodes a
    /// tile again for each row of pieces that touches it, which large pieces make rare.
    Tiling in_pieces(Tiling level) {
      auto const side = [](Index tile, std::int64_t length) {
        return usual_side_for(tile > 0 ? tile : 2 * usual_tile_side, length);
      };
      level.tile_width = side(level.tile_width, level.width);
      level.tile_height = side(level.tile_height, level.height);
      return level;
    }

    class SceneImage final : public DrawnImage {
     public:
      SceneImage(std::shared_ptr<OpenSlide const> const& slide, Index level)
          : DrawnImage(slide, in_pieces(slide->levels()[level].tiling), scene_traits(*slide)),
            level_(level),
            downsample_(slide->levels()[level].downsample),
            bounds_(slide->box("openslide.bounds-")) {
        if (slide->property("openslide.vendor") != "leica") return;
        while (auto const area = slide->box(fmt::format("openslide.region[{}].", leica_areas_.size()))) {
          leica_areas_.push_back(*area);
        }
      }

      bool has(PieceId const& piece) const override { return !bounds_ || touches(piece, *bounds_); }

      void keep_to(Region const& region) override {
        auto const fit = [](Index& side, Index& margin, std::int64_t start, std::int64_t length, bool has_grid) {
          if (has_grid && length > side) return;
          side = static_cast<Index>(min<std::int64_t>(side, length));
          margin = static_cast<Index>((side - start % side) % side);
        };
        auto const& level = slide_->levels()[level_].tiling;
        fit(form_.pieces.tile_width, form_.margin.x, region.x, region.width, level.tile_width > 0);
        fit(form_.pieces.tile_height, form_.margin.y, region.y, region.height, level.tile_height > 0);
      }

     private:
      /// Where it starts, in the pixels of level 0.
      std::array<double, 2> corner_of(PieceId const& piece) const {
        return {static_cast<double>(piece.column * form_.pieces.tile_width - form_.margin.x) * downsample_,
                static_cast<double>(piece.row * form_.pieces.tile_height - form_.margin.y) * downsample_};
      }

      /// `box` is in the pixels of level 0. Smaller levels are placed only roughly, so this errs towards true.
      bool touches(PieceId const& piece, Region const& box) const {
        auto const overlaps = [&](double start, Index side, std::int64_t first, std::int64_t length) {
          auto const slack = level_ == 0 ? 1 : side * downsample_;
          return start < static_cast<double>(first + length) + slack &&
                 start + side * downsample_ + slack > static_cast<double>(first);
        };
        auto const [x, y] = corner_of(piece);
        return overlaps(x, form_.pieces.tile_width, box.x, box.width) &&
               overlaps(y, form_.pieces.tile_height, box.y, box.height);
      }

      void draw(PieceId const& piece, std::span<std::uint32_t> to) const override {
        if (!has(piece)) return void(std::ranges::fill(to, 0));
        auto [x, y] = corner_of(piece);
        // OpenSlide takes a corner in whole pixels of level 0. For Leica it cuts the fraction off the distance to an
        // area, so a corner that is rounded towards the area would move that by a pixel.
        auto const area = std::ranges::find_if(leica_areas_, [&](Region const& box) { return touches(piece, box); });
        if (area != leica_areas_.end()) {
          x = x < static_cast<double>(area->x) - downsample_ ? std::floor(x) : std::ceil(x);
          y = y < static_cast<double>(area->y) - downsample_ ? std::floor(y) : std::ceil(y);
        }
        slide_->read(level_, {std::llround(x), std::llround(y), form_.pieces.tile_width, form_.pieces.tile_height},
                     to.data());
      }

      Index level_;
      double downsample_;
      std::optional<Region> bounds_;  ///< Of all that was scanned.
      std::vector<Region> leica_areas_;
    };

    class AssociatedImage final : public DrawnImage {
     public:
      AssociatedImage(std::shared_ptr<OpenSlide const> slide, OpenSlide::Associated image)
          : DrawnImage(std::move(slide),
                       {image.width, image.height, 1, 1, static_cast<Index>(min<std::int64_t>(image.width, max_index)),
                        static_cast<Index>(min<std::int64_t>(image.height, max_index))},
                       {rgb_channels(white)}),
            image_(std::move(image)) {}

     private:
      void draw(PieceId const& /*piece*/, std::span<std::uint32_t> to) const override {
        slide_->read(image_, to.data());
      }

      OpenSlide::Associated image_;
    };
  }  // namespace

  ImageTraits scene_traits(OpenSlide const& slide) {
    return {.channels = rgb_channels(white), .icc_profile = slide.icc_profile()};
  }

  std::unique_ptr<StoredImage> open_scene(std::shared_ptr<OpenSlide const> slide, Index level) {
    return std::make_unique<SceneImage>(slide, level);
  }

  std::unique_ptr<StoredImage> open_associated(std::shared_ptr<OpenSlide const> slide, OpenSlide::Associated image) {
    return std::make_unique<AssociatedImage>(std::move(slide), std::move(image));
  }
}  // namespace sluice::slide
