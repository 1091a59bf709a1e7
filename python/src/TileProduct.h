#pragma once

#include "DataFormats/Image/interface/Tile.h"
#include "python/src/Products.h"

// To Python a tile is two arrays without a name: its pixels, and the bytes of its place.

namespace sluice::python {
  bool is_tile(detail::ProductType const& type);

  AnyArray to_array(TilePlace const& place);
  TilePlace to_place(AnyArray const& array);

  /// The pixels' shape tells how much of the place's halo is left.
  void put_tile(detail::ProductStore& store, Index event, detail::OutputPort const& output, Product const& product,
                Stream const& lane);
}  // namespace sluice::python
