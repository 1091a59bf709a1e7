#pragma once

#include <optional>

#include "DataFormats/Image/interface/Tile.h"
#include "plugins/Slide/src/PieceCache.h"

namespace sluice::slide {
  inline constexpr Index usual_tile_side = 512;

  /// A whole number of the file's tiles near the usual side, so that none is decoded twice, but at most `length`.
  inline Index usual_side_for(Index piece, std::int64_t length) {
    Index const side =
        piece > 4 * usual_tile_side ? usual_tile_side : piece * max(1, (usual_tile_side + piece / 2) / piece);
    return static_cast<Index>(min<std::int64_t>(side, length));
  }

  inline Strides strides_of(TileForm const& tile) {
    return Strides::of(tile.order == PixelOrder::interleaved, tile.channels, tile.place.size());
  }

  /// The pixels that a tile takes from one piece.
  struct TilePart {
    std::int64_t place_in_piece(Strides of_piece) const { return of_piece.place(0, in_piece.y, in_piece.x); }
    std::int64_t place_in_tile(Strides of_tile) const { return of_tile.place(first_channel, in_tile.y, in_tile.x); }

    PieceId piece;
    Index2 in_piece;
    Index2 in_tile;
    Index2 size;
    Index first_channel;
    Index channels;
  };

  /// Cuts a region of a stored image into tiles of another size. To the tiles, the region is the whole image.
  class TileCutter {
   public:
    TileCutter(std::unique_ptr<StoredImage> image, std::optional<Region> const& region, Index2 tile_size, Index halo);

    void set_are_labels(bool are_labels) { traits_.are_labels = are_labels; }

    StoredImage const& image() const { return *image_; }
    std::uint64_t count() const;

    /// They run along x, y, z and time.
    TileForm form_of(std::uint64_t number) const;

    std::vector<TilePart> parts_of(TileForm const& tile) const;

    /// Runs on many threads at once.
    void fill(Tile& tile) const;

   private:
    void add_part(Tile& tile, TilePart const& part) const;

    std::unique_ptr<StoredImage> image_;
    ImageTraits traits_;
    Region region_{};  ///< From the corner of the first piece.
    TileForm first_;
    mutable std::optional<PieceCache> cache_;  ///< None if each piece serves one tile.
  };
}  // namespace sluice::slide
