#pragma once

#include "DataFormats/Image/interface/Tile.h"

namespace sluice::slide {
  /// Planar pixels in a kernel.
  template <class T>
  struct Planes {
    SLUICE_KERNEL T& operator()(Index channel, Index y, Index x) const {
      return cells[(std::int64_t{channel} * size.y + y) * size.x + x];
    }

    T* cells;
    Index2 size;
  };

  /// The first channels of a tile as planar floats: its own memory, or a copy in scratch memory.
  Planes<float const> as_floats(ScopedContext& ctx, DeviceTile const& tile, Index channels);

  /// Makes a planar float tile in the place of another, whose halo shrinks by `used_halo`. Throws if that is too thin.
  /// It has the channels of `traits`, or else those of `in`.
  Planes<float> make_floats(ScopedContext& ctx, Output<Tile> const& output, TileForm const& in, Index used_halo,
                            ImageTraits const* traits = nullptr);

  /// Processors differ in the NaNs that they make.
  SLUICE_KERNEL float with_plain_nan(float value) {
    return value <= 0 || value > 0 ? value : std::numeric_limits<float>::quiet_NaN();
  }
}  // namespace sluice::slide
