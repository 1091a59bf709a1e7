#pragma once

#include "DataFormats/Image/interface/Tile.h"
#include "plugins/Slide/src/zarr/OmeZarr.h"

namespace sluice::slide {
  /// What a user has chosen for a store.
  struct StoreOptions {
    int format = 3;
    Codec codec = Codec::blosc;
    std::optional<Index> shard_size = {};  ///< In chunks along x and y; 0 for none.
    std::optional<bool> are_labels = {};
    std::optional<ZarrFrame> image = {};  ///< In whose folder "labels" the store lies.
  };

  /// How tiles of this form are stored.
  StoredForm stored_form_of(TileForm const& tile);

  /// The levels that the image of this tile gets in the folder. Throws if it cannot be stored.
  WrittenImage plan_store(std::filesystem::path const& folder, TileForm const& tile, StoreOptions const& options);
}  // namespace sluice::slide
