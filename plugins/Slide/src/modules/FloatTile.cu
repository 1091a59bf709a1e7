#include "plugins/Slide/src/modules/FloatTile.h"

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

  Planes<float> make_floats(ScopedContext& ctx, Output<Tile> const& output, TileForm const& in, Index used_halo,
                            ImageTraits const* traits) {
    TileForm form{in.place, ColumnType::float32, traits ? static_cast<Index>(traits->channels.size()) : in.channels};
    auto& halo = form.place.tiling.halo;
    if (used_halo > halo) {
      throw Error("it needs a halo of {} pixels, and its tiles have {}; raise the reader's halo", used_halo, halo);
    }
    halo -= used_halo;
    form.set_traits(traits ? traits : in.traits());
    return {make_tile(ctx, output, form).array<float>().base(), form.place.size()};
  }
}  // namespace sluice::slide
