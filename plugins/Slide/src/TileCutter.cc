#include "plugins/Slide/src/TileCutter.h"

#include <algorithm>
#include <future>

namespace sluice::slide {
  namespace {
    constexpr std::size_t most_cache_bytes = std::size_t{384} << 20;

    /// Enough for two rows of tiles, if the limit allows.
    std::size_t pieces_to_keep(StoredForm const& stored, Region const& region, TilePlace const& place) {
      std::size_t const groups = stored.groups();
      std::size_t const rows = 2 * place.size().y / stored.pieces.tile_height + 2;
      std::size_t const columns = region.width / stored.pieces.tile_width + 2;
      // A strip serves all tiles of a row, so decoding it again for each would take quadratic time.
      if (stored.pieces.columns() == 1) return groups * rows;
      if (stored.pieces.rows() == 1) return groups * columns;
      // Less than two pieces side by side would have each tile decode them anew.
      return max(min(groups * rows * columns, most_cache_bytes / stored.piece_bytes()), 2 * groups);
    }

    double brightest_in_sample(StoredImage const& image) {
      constexpr std::int64_t most_pieces = 64;
      constexpr double golden_ratio = 0.6180339887498949;
      auto const count = image.form().piece_count();
      double brightest = 0;
      for (std::int64_t i = 0; i < min(count, most_pieces); ++i) {
        // Even steps could all fall into one column of pieces.
        auto const spread = std::fmod(golden_ratio * static_cast<double>(i), 1) * static_cast<double>(count);
        auto const piece = piece_numbered(image.form(), count <= most_pieces ? i : static_cast<std::int64_t>(spread));
        try {
          if (!image.has(piece)) continue;
          for (auto const& range : ranges_in(image, piece)) brightest = max(brightest, range[1]);
        } catch (Error const&) {  // NOLINT(bugprone-empty-catch): the tile that needs this piece reports it
        }
      }
      return brightest;
    }
  }  // namespace

  TileCutter::TileCutter(std::unique_ptr<StoredImage> image, std::optional<Region> const& region, Index2 tile_size,
                         Index halo)
      : image_(std::move(image)), traits_(image_->traits()) {
    auto const& stored = image_->form();
    auto const& pieces = stored.pieces;
    region_ = region.value_or(Region{0, 0, pieces.width, pieces.height});
    auto& tiling = first_.place.tiling = pieces;
    if (region) tiling.move_origin(static_cast<double>(region->x), static_cast<double>(region->y));
    tiling.width = region_.width;
    tiling.height = region_.height;
    tiling.tile_width = tile_size.x;
    tiling.tile_height = tile_size.y;
    tiling.halo = halo;
    region_.x += stored.margin.x;
    region_.y += stored.margin.y;
    first_.type = stored.type;
    first_.channels = stored.channels;
    first_.order = stored.is_interleaved && stored.piece_channels == stored.channels ? PixelOrder::interleaved
                                                                                     : PixelOrder::planar;
    if (traits_.white == 0) traits_.white = largest_integer(stored.type);
    traits_.brightest = [found = std::async(std::launch::deferred, brightest_in_sample, std::cref(*image_)).share()] {
      return found.get();
    };
    first_.set_traits(&traits_);
    auto const lines_up = [](std::int64_t start, std::int64_t length, Index tile, Index piece) {
      return tile >= length || (start % piece == 0 && tile % piece == 0);
    };
    if (halo > 0 || !lines_up(region_.x, region_.width, tile_size.x, pieces.tile_width) ||
        !lines_up(region_.y, region_.height, tile_size.y, pieces.tile_height)) {
      cache_.emplace(*image_, pieces_to_keep(stored, region_, first_.place));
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

  std::vector<TilePart> TileCutter::parts_of(TileForm const& tile) const {
    struct Cut {
      std::int64_t piece;
      Index in_piece;
      Index in_tile;
      Index length;
    };
    auto const cut = [](std::int64_t tile_start, Index first, Index end, Index piece_side) {
      std::vector<Cut> cuts;
      for (Index at = first; at < end; at += cuts.back().length) {
        auto const in_piece = static_cast<Index>((tile_start + at) % piece_side);
        cuts.push_back({(tile_start + at) / piece_side, in_piece, at, min(piece_side - in_piece, end - at)});
      }
      return cuts;
    };
    auto const& place = tile.place;
    auto const& stored = image_->form();
    auto const halo = place.tiling.halo;
    auto const [first, end] = place.in_image(halo);
    auto const columns = cut(region_.x + place.x() - halo, first.x, end.x, stored.pieces.tile_width);
    auto const rows = cut(region_.y + place.y() - halo, first.y, end.y, stored.pieces.tile_height);
    std::vector<TilePart> parts;
    for (Index channel = 0; channel < stored.channels; channel += stored.piece_channels) {
      for (auto const& row : rows) {
        for (auto const& column : columns) {
          parts.push_back({{place.time, place.plane, channel / stored.piece_channels, row.piece, column.piece},
                           {column.in_piece, row.in_piece},
                           {column.in_tile, row.in_tile},
                           {column.length, row.length},
                           channel,
                           min(stored.piece_channels, stored.channels - channel)});
        }
      }
    }
    return parts;
  }

  void TileCutter::fill(Tile& tile) const {
    if (!tile.place.lies_in_image()) std::memset(tile.data(), 0, tile.bytes());
    auto parts = parts_of(tile);
    // Neighbours need the same strips. If all began with the first, one thread would decode while the others wait.
    constexpr std::int64_t starts = 16;
    if (cache_) std::ranges::rotate(parts, parts.begin() + tile.place.column * 7 % starts * std::ssize(parts) / starts);
    for (auto const& part : parts) add_part(tile, part);
  }

  void TileCutter::add_part(Tile& tile, TilePart const& part) const {
    auto const& stored = image_->form();
    auto const size = tile.place.size();
    bool const fills_tile = part.size.x == size.x && part.size.y == size.y && stored.piece_channels == tile.channels;
    if (fills_tile && stored.piece_bytes() == tile.bytes())
      return image_->decode(part.piece, {tile.data(), tile.bytes()});

    auto const to = strides_of(tile);
    auto const cell = size_of(tile.type);
    auto* const target = tile.data() + cell * part.place_in_tile(to);
    bool const is_whole = part.size.x == stored.pieces.tile_width && part.size.y == stored.pieces.tile_height;
    if (is_whole && !cache_ && to.x == stored.piece_channels &&
        image_->decode_in_place(part.piece, target, cell * to.y))
      return;

    std::shared_ptr<std::byte const[]> decoded;
    if (cache_) {
      decoded = cache_->get(part.piece);
    } else {
      auto own = std::make_unique_for_overwrite<std::byte[]>(stored.piece_bytes());
      image_->decode(part.piece, {own.get(), stored.piece_bytes()});
      decoded = std::move(own);
    }
    auto const from = stored.strides(stored.is_interleaved);
    copy_pixels(target, to, decoded.get() + cell * part.place_in_piece(from), from, part.channels, part.size, cell);
  }
}  // namespace sluice::slide
