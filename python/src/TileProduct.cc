#include "python/src/TileProduct.h"

#include <cstring>

namespace sluice::python {
  namespace {
    TileForm form_of(AnyArray const& pixels, TilePlace place) {
      auto const& shape = pixels.layout.shape;
      auto& tiling = place.tiling;
      auto const margin = shape.rank == 3 ? shape[2] - tiling.tile_width : -1;
      if (margin < 0 || margin % 2 != 0 || margin / 2 > tiling.halo || shape[1] != tiling.tile_height + margin ||
          shape[0] < 1) {
        throw Error(
            "it returned the shape {}, but a tile has channels, and {} by {} pixels with a halo of up to {} on each "
            "side",
            detail::describe_axes(shape), tiling.tile_height, tiling.tile_width, tiling.halo);
      }
      if (!pixels.type->column) throw Error("a tile cannot hold {}; convert it to float32", pixels.type->name);
      tiling.halo = static_cast<Index>(margin / 2);
      auto const type = *pixels.type->column;
      return {place, type == ColumnType::boolean ? ColumnType::uint8 : type, checked_size(shape[0])};
    }

    /// A tile is copied in whole words.
    AnyArray in_words(AnyArray const& pixels, TileForm const& form) {
      constexpr auto word = sizeof(std::uint64_t);
      if (pixels.layout.is_contiguous() && form.bytes() % word == 0 &&
          reinterpret_cast<std::uintptr_t>(pixels.data()) % word == 0) {
        return pixels;
      }
      auto const words = AnyArray::empty({words_of(form)}, DType::of(ColumnType::uint64), pixels.device());
      AnyArray copy{words.storage, words.stream, words.base, Layout::contiguous(pixels.layout.shape), pixels.type};
      pixels.copy_to(copy);
      return copy;
    }
  }  // namespace

  bool is_tile(detail::ProductType const& type) { return type.identity && *type.identity == typeid(Tile); }

  AnyArray to_array(TilePlace const& place) {
    auto array = AnyArray::empty({sizeof place}, DType::of(ColumnType::uint8), Device::host());
    std::memcpy(array.data(), &place, sizeof place);
    return array;
  }

  TilePlace to_place(AnyArray const& array) {
    TilePlace place;
    if (!array.device().capabilities().is_host || array.layout.size() != sizeof place ||
        !array.layout.is_contiguous()) {
      throw ValueError("this is not the place of a tile");
    }
    std::memcpy(&place, array.data(), sizeof place);
    return place;
  }

  void put_tile(detail::ProductStore& store, Index event, detail::OutputPort const& output, Product const& product,
                Stream const& lane) {
    auto const form = form_of(product.at(0).second, to_place(product.at(1).second));
    auto const ready = in_words(product[0].second.to(lane.device()), form);
    order_after(lane, ready.stream);
    store.declare(output, event, 1);
    auto const held = std::make_shared<DeviceTile>(form, reinterpret_cast<std::uint64_t*>(ready.data()));
    store.adopt(output.slots[0], event, store.hold(output.slots[0], event, held), std::make_shared<AnyArray>(ready));
  }
}  // namespace sluice::python
