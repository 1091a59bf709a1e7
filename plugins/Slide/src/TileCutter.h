#pragma once

#include <optional>

#include "DataFormats/Image/interface/Tile.h"
#include "plugins/Slide/src/PieceCache.h"

namespace sluice::slide {
  struct Region {
    std::int64_t x;
    std::int64_t y;
    std::int64_t width;
    std::int64_t height;
  };

  /// Cuts a region of a stored image into tiles of another size. To the tiles, the region is the whole image.
  class TileCutter {
   public:
    TileCutter(std::unique_ptr<StoredImage> image, Region region, Index2 tile_size, Index halo);

    std::uint64_t count() const;

    /// They run along x, y, z and time.
    TileForm form_of(std::uint64_t number) const;

    /// Runs on many threads at once.
    void fill(Tile& tile) const;

   private:
    void add_piece(Tile& tile, PieceId const& piece, Region const& wanted) const;

    std::unique_ptr<StoredImage> image_;
    Region region_;
    TileForm first_;
    mutable std::optional<PieceCache> cache_;  ///< None if each piece serves one tile.
  };
}  // namespace sluice::slide
