#include "plugins/Slide/src/StoredImage.h"

#include <cmath>
#include <memory>

#include "DataFormats/Image/interface/Tile.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::slide {
  void StoredForm::check(std::string_view piece) const {
    constexpr std::int64_t longest_side = std::int64_t{1} << 32;
    constexpr Index most_channels = 1 << 16;
    constexpr double most_pixels = 0x1p50;
    if (min(pieces.width, pieces.height) < 1 || min(pieces.tile_width, pieces.tile_height) < 1 ||
        min(pieces.planes, pieces.times) < 1 || min(channels, piece_channels) < 1) {
      throw Error("the image or its {}s have a side of 0", piece);
    }
    auto const pixels =
        static_cast<double>(pieces.width) * static_cast<double>(pieces.height) * pieces.planes * pieces.times;
    if (max(pieces.width, pieces.height) > longest_side || channels > most_channels || pixels > most_pixels) {
      throw Error("the image is past the limits of 2^32 pixels a side, 2^50 in all, and {} channels", most_channels);
    }
    if (static_cast<double>(size_of(type)) * piece_channels * pieces.tile_width * pieces.tile_height >
        most_piece_bytes) {
      throw Error("a {} of {} x {} pixels is past the limit of 1 GiB", piece, pieces.tile_width, pieces.tile_height);
    }
  }

  PieceId piece_numbered(StoredForm const& form, std::int64_t number) {
    auto const take = [&](std::int64_t count) { return std::exchange(number, number / count) % count; };
    PieceId piece{};
    piece.column = take(form.pieces.columns());
    piece.row = take(form.pieces.rows());
    piece.plane = static_cast<Index>(take(form.pieces.planes));
    piece.group = static_cast<Index>(take(form.groups()));
    piece.time = static_cast<Index>(number);
    return piece;
  }

  std::vector<ImageChannel> rgb_channels(double white) {
    auto const window = white > 0 ? std::optional(std::array{0.0, white}) : std::nullopt;
    return {{"Red", Rgb{255, 0, 0}, window}, {"Green", Rgb{0, 255, 0}, window}, {"Blue", Rgb{0, 0, 255}, window}};
  }

  double largest_integer(ColumnType type) {
    double largest = 0;
    visit_pixel_type(type, [&]<class T>(std::type_identity<T>) {
      if constexpr (std::integral<T>) largest = static_cast<double>(std::numeric_limits<T>::max());
    });
    return largest;
  }

  std::vector<std::array<double, 2>> ranges_in(StoredImage const& image, PieceId const& piece) {
    auto const& form = image.form();
    auto const& pieces = form.pieces;
    auto const strides = form.strides(form.is_interleaved);
    Index2 const first{piece.column == 0 ? form.margin.x : 0, piece.row == 0 ? form.margin.y : 0};
    auto const end_x =
        min<std::int64_t>(pieces.tile_width, form.margin.x + pieces.width - piece.column * pieces.tile_width);
    auto const end_y =
        min<std::int64_t>(pieces.tile_height, form.margin.y + pieces.height - piece.row * pieces.tile_height);
    std::vector<std::array<double, 2>> ranges(
        min(form.piece_channels, form.channels - piece.group * form.piece_channels));
    visit_pixel_type(form.type, [&]<class T>(std::type_identity<T>) {
      auto const count = form.piece_bytes() / sizeof(T);
      auto const cells = std::make_unique_for_overwrite<T[]>(count);
      image.decode(piece, std::as_writable_bytes(std::span(cells.get(), count)));
      for (Index channel = 0; channel < std::ssize(ranges); ++channel) {
        auto least = std::numeric_limits<T>::max();
        auto largest = std::numeric_limits<T>::lowest();
        for (std::int64_t y = first.y; y < end_y; ++y) {
          for (std::int64_t x = first.x; x < end_x; ++x) {
            auto const value = cells[strides.place(channel, y, x)];
            if (!std::isfinite(value)) continue;
            least = std::min(least, value);
            largest = std::max(largest, value);
          }
        }
        ranges[channel] = {static_cast<double>(least), static_cast<double>(largest)};
      }
    });
    return ranges;
  }
}  // namespace sluice::slide
