#pragma once

#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice {
  /// In micrometres; 0 where it is not known.
  struct PixelSize {
    double x = 0;
    double y = 0;
    double z = 0;

    bool operator==(PixelSize const&) const = default;
  };

  /// How an image is cut into tiles.
  struct Tiling {
    std::int64_t columns() const { return divide_up<std::int64_t>(width, tile_width); }
    std::int64_t rows() const { return divide_up<std::int64_t>(height, tile_height); }

    bool operator==(Tiling const&) const = default;

    std::int64_t width = 0;  ///< Of the image.
    std::int64_t height = 0;
    Index planes = 1;  ///< Along z.
    Index times = 1;
    Index tile_width = 0;  ///< Without the halo.
    Index tile_height = 0;
    Index halo = 0;  ///< How many of its neighbours' pixels a tile has on each side.
    PixelSize pixel_size = {};
  };

  /// The pixels from `first` up to `end`.
  struct PixelBox {
    SLUICE_KERNEL bool holds(Index x, Index y) const { return x >= first.x && x < end.x && y >= first.y && y < end.y; }

    Index2 first;
    Index2 end;
  };

  /// Where a tile lies. All tiles have the same size; what lies outside the image is 0.
  struct TilePlace {
    /// With the halo.
    Index2 size() const { return {tiling.tile_width + 2 * tiling.halo, tiling.tile_height + 2 * tiling.halo}; }

    /// The image's coordinates of the first pixel inside the halo.
    std::int64_t x() const { return column * tiling.tile_width; }
    std::int64_t y() const { return row * tiling.tile_height; }

    /// Those of its pixels that lie in the image, and at most `reach` into the halo.
    PixelBox in_image(Index reach) const {
      auto const clamped = [&](std::int64_t from_start, Index side) {
        return tiling.halo + static_cast<Index>(max<std::int64_t>(min<std::int64_t>(from_start, side + reach), -reach));
      };
      return {{clamped(-x(), tiling.tile_width), clamped(-y(), tiling.tile_height)},
              {clamped(tiling.width - x(), tiling.tile_width), clamped(tiling.height - y(), tiling.tile_height)}};
    }

    /// Whether all of it does, with its halo.
    bool lies_in_image() const {
      auto const [first, end] = in_image(tiling.halo);
      return end.x - first.x == size().x && end.y - first.y == size().y;
    }

    Tiling tiling;
    std::int64_t column = 0;
    std::int64_t row = 0;
    Index plane = 0;
    Index time = 0;
  };
}  // namespace sluice
