#include "plugins/Slide/src/FloatTile.h"

namespace sluice::slide {
  namespace {
    template <class T>
    SLUICE_KERNEL void convert(Index3 at, ArrayView<T const> in, Planes<float> out) {
      out(at.z, at.y, at.x) = static_cast<float>(in(at.z, at.y, at.x));
    }
  }  // namespace

  Planes<float const> as_floats(ScopedContext& ctx, DeviceTile const& tile, Index channels) {
    auto const size = tile.place.size();
    if (tile.type == ColumnType::float32 && tile.order == PixelOrder::planar) return {tile.array<float>().base(), size};
    Index3 const box{size.x, size.y, channels};
    Planes<float> const floats{ctx.scratch<float>(volume(box)).device_pointer(), size};
    visit_pixel_type(
        tile.type, [&]<class T>(std::type_identity<T>) { ctx.launch<convert<T>>(box, tile.array<T const>(), floats); });
    return {floats.cells, size};
  }

  Planes<float> make_floats(ScopedContext& ctx, Output<Tile> const& output, TilePlace place, Index channels,
                            Index used_halo) {
    if (used_halo > place.tiling.halo) {
      throw Error("it needs a halo of {} pixels, and its tiles have {}; raise the reader's halo", used_halo,
                  place.tiling.halo);
    }
    place.tiling.halo -= used_halo;
    return {make_tile(ctx, output, {place, ColumnType::float32, channels}).array<float>().base(), place.size()};
  }

  float white_of(ColumnType type) {
    float white = 1;
    visit_pixel_type(type, [&]<class T>(std::type_identity<T>) {
      if constexpr (std::integral<T>) white = static_cast<float>(std::numeric_limits<T>::max());
    });
    return white;
  }
}  // namespace sluice::slide
