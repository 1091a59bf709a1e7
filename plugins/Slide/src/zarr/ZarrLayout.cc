#include "plugins/Slide/src/zarr/ZarrLayout.h"

namespace sluice::slide {
  ZarrLayout::Place ZarrLayout::place_of(PieceId const& piece) const {
    AlongAxes const chunk{piece.time / chunk_times, piece.group, piece.plane / chunk_planes, piece.row, piece.column};
    auto key = key_start;
    std::int64_t slot = 0;
    for (char const letter : axes) {
      auto const axis = all_axes.find(letter);
      auto const in_shard = sharding ? sharding->chunks.at(axis) : 1;
      if (!key.empty()) key += key_separator;
      key += std::to_string(chunk.at(axis) / in_shard);
      slot = slot * in_shard + chunk.at(axis) % in_shard;
    }
    return {folder / key, slot};
  }
}  // namespace sluice::slide
