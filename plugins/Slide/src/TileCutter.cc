#include "plugins/Slide/src/TileCutter.h"

#include <algorithm>

#include "plugins/Slide/src/CopyPixels.h"

namespace sluice::slide {
  namespace {
    constexpr std::size_t most_cache_bytes = std::size_t{384} << 20;

    /// Enough for a row of tiles, if the limit allows.
    std::size_t pieces_to_keep(StoredForm const& stored, Region const& region, TilePlace const& place) {
      auto const groups = divide_up<std::size_t>(stored.channels, stored.piece_channels);
      std::size_t const rows = 2 * place.size().y / stored.pieces.tile_height + 2;
      std::size_t const columns = region.width / stored.pieces.tile_width + 2;
      // Less than the pieces under one corner would have each tile decode them anew.
      return max(min(groups * rows * columns, most_cache_bytes / stored.piece_bytes()), 2 * groups);
    }
  }  // namespace

  TileCutter::TileCutter(std::unique_ptr<StoredImage> image, Region region, Index2 tile_size, Index halo)
      : image_(std::move(image)), region_(region) {
    auto const& stored = image_->form();
    auto const& pieces = stored.pieces;
    first_.place.tiling = {region.width, region.height, pieces.planes, pieces.times,
                           tile_size.x,  tile_size.y,   halo,          pieces.pixel_size};
    first_.type = stored.type;
    first_.channels = stored.channels;
    first_.order = stored.is_interleaved && stored.piece_channels == stored.channels ? PixelOrder::interleaved
                                                                                     : PixelOrder::planar;
    auto const lines_up = [](std::int64_t start, std::int64_t length, Index tile, Index piece) {
      return tile >= length || (start % piece == 0 && tile % piece == 0);
    };
    if (halo > 0 || !lines_up(region.x, region.width, tile_size.x, pieces.tile_width) ||
        !lines_up(region.y, region.height, tile_size.y, pieces.tile_height)) {
      cache_.emplace(*image_, pieces_to_keep(stored, region, first_.place));
    }
  }

  std::uint64_t TileCutter::count() const {
    auto const& tiling = first_.place.tiling;
    return tiling.columns() * tiling.rows() * tiling.planes * tiling.times;
  }

  TileForm TileCutter::form_of(std::uint64_t number) const {
    auto form = first_;
    auto& place = form.place;
    auto const take = [&](std::int64_t count) {
      return static_cast<std::int64_t>(std::exchange(number, number / count) % count);
    };
    place.column = take(place.tiling.columns());
    place.row = take(place.tiling.rows());
    place.plane = static_cast<Index>(take(place.tiling.planes));
    place.time = static_cast<Index>(number);
    return form;
  }

  void TileCutter::fill(Tile& tile) const {
    auto const& place = tile.place;
    auto const halo = place.tiling.halo;
    auto const [first, end] = place.in_image(halo);
    Region const wanted{region_.x + place.x() - halo + first.x, region_.y + place.y() - halo + first.y, end.x - first.x,
                        end.y - first.y};
    if (wanted.width < place.size().x || wanted.height < place.size().y) std::memset(tile.data(), 0, tile.bytes());
    auto const& stored = image_->form();
    Index2 const size{stored.pieces.tile_width, stored.pieces.tile_height};
    for (Index group = 0; group < divide_up(stored.channels, stored.piece_channels); ++group) {
      for (auto row = wanted.y / size.y; row * size.y < wanted.y + wanted.height; ++row) {
        for (auto column = wanted.x / size.x; column * size.x < wanted.x + wanted.width; ++column) {
          add_piece(tile, {place.time, place.plane, group, row, column}, wanted);
        }
      }
    }
  }

  void TileCutter::add_piece(Tile& tile, PieceId const& piece, Region const& wanted) const {
    auto const& stored = image_->form();
    Index2 const size{stored.pieces.tile_width, stored.pieces.tile_height};
    auto const x = max(wanted.x, piece.column * size.x);
    auto const y = max(wanted.y, piece.row * size.y);
    Index2 const shared{static_cast<Index>(min(wanted.x + wanted.width, (piece.column + 1) * size.x) - x),
                        static_cast<Index>(min(wanted.y + wanted.height, (piece.row + 1) * size.y) - y)};
    auto const& place = tile.place;
    bool const fills_tile =
        shared.x == place.size().x && shared.y == place.size().y && stored.piece_channels == tile.channels;
    if (fills_tile && stored.piece_bytes() == tile.bytes()) return image_->decode(piece, {tile.data(), tile.bytes()});

    std::shared_ptr<std::byte const[]> decoded;
    if (cache_) {
      decoded = cache_->get(piece);
    } else {
      auto own = std::make_unique_for_overwrite<std::byte[]>(stored.piece_bytes());
      image_->decode(piece, {own.get(), stored.piece_bytes()});
      decoded = std::move(own);
    }
    auto const from = Strides::of(stored.is_interleaved, stored.piece_channels, size);
    auto const to = Strides::of(tile.order == PixelOrder::interleaved, tile.channels, place.size());
    auto const channel = piece.group * stored.piece_channels;
    auto const cell = size_of(tile.type);
    auto const halo = place.tiling.halo;
    copy_pixels(
        tile.data() + cell * to.place(channel, y - region_.y - place.y() + halo, x - region_.x - place.x() + halo), to,
        decoded.get() + cell * from.place(0, y % size.y, x % size.x), from,
        min(stored.piece_channels, tile.channels - channel), shared, cell);
  }
}  // namespace sluice::slide
