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

  /// Where an image lies over the one that it was cut or reduced from.
  ///
  /// Along an axis with a pixel size its lengths are in micrometres, and otherwise in that image's pixels.
  struct Placement {
    struct Axis {
      bool operator==(Axis const&) const = default;

      double origin = 0;  ///< Of the centre of the first pixel.
      double step = 1;    ///< From pixel to pixel, where there is no pixel size.
    };

    bool operator==(Placement const&) const = default;

    Axis x;
    Axis y;
    Axis z;
    bool is_known = false;  ///< False if nothing says that the image is a part or a reduction of another.
  };

  /// How an image is cut into tiles.
  struct Tiling {
    std::int64_t columns() const { return divide_up<std::int64_t>(width, tile_width); }
    std::int64_t rows() const { return divide_up<std::int64_t>(height, tile_height); }

    /// From pixel to pixel, in the units of the placement.
    double step_x() const { return pixel_size.x > 0 ? pixel_size.x : placement.x.step; }
    double step_y() const { return pixel_size.y > 0 ? pixel_size.y : placement.y.step; }
    double step_z() const { return pixel_size.z > 0 ? pixel_size.z : placement.z.step; }

    /// Places the first pixel where the one at `x`, `y` has been.
    void move_origin(double x, double y) {
      placement.x.origin += x * step_x();
      placement.y.origin += y * step_y();
      placement.is_known = true;
    }

    /// Has each pixel stand for a block of the present ones, and lie at its centre. The sides are left to the caller.
    void enlarge_pixels(double factor_x, double factor_y) {
      move_origin((factor_x - 1) / 2, (factor_y - 1) / 2);
      pixel_size.x *= factor_x;
      pixel_size.y *= factor_y;
      placement.x.step *= factor_x;
      placement.y.step *= factor_y;
    }

    bool operator==(Tiling const&) const = default;

    std::int64_t width = 0;  ///< Of the image.
    std::int64_t height = 0;
    Index planes = 1;  ///< Along z.
    Index times = 1;
    Index tile_width = 0;  ///< Without the halo.
    Index tile_height = 0;
    Index halo = 0;  ///< How many of its neighbours' pixels a tile has on each side.
    PixelSize pixel_size = {};
    Placement placement = {};
    double frame_seconds = 0;  ///< From one time to the next; 0 if it is not known.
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
