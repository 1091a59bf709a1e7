#include "plugins/Slide/src/StoredImage.h"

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
}  // namespace sluice::slide
