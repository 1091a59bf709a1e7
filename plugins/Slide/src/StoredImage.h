#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "DataFormats/Image/interface/Tiling.h"
#include "HeterogeneousCore/Table/interface/ColumnType.h"
#include "plugins/Slide/src/CopyPixels.h"

namespace sluice::slide {
  /// The most that a tile, a strip or a chunk may have when it is decoded.
  inline constexpr std::size_t most_piece_bytes = std::size_t{1} << 30;

  /// One level of an image in a file, which holds it in pieces of one size.
  struct StoredForm {
    std::size_t piece_bytes() const { return size_of(type) * piece_channels * pieces.tile_width * pieces.tile_height; }
    Strides strides(bool interleaved) const {
      return Strides::of(interleaved, piece_channels, {pieces.tile_width, pieces.tile_height});
    }

    /// Throws unless its sizes are positive and within the limits. `piece` is like "tile".
    void check(std::string_view piece) const;

    Tiling pieces;
    ColumnType type = ColumnType::uint8;
    Index channels = 1;
    Index piece_channels = 1;
    bool is_interleaved = false;  ///< Within a piece.
  };

  struct PieceId {
    auto operator<=>(PieceId const&) const = default;

    Index time;
    Index plane;
    Index group;  ///< Of channels.
    std::int64_t row;
    std::int64_t column;
  };

  /// What a device could make the pieces from, with nothing left to convert.
  enum class Coding { other, raw, plain_jpeg, ycbcr_jpeg };

  class StoredImage {
   public:
    virtual ~StoredImage() = default;

    virtual StoredForm const& form() const = 0;

    /// Fills at least the part of `to` that lies in the image. Runs on many threads at once.
    /// Throws an `Error` that names the file and the piece.
    virtual void decode(PieceId const& piece, std::span<std::byte> to) const = 0;

    virtual Coding coding() const { return Coding::other; }

    // These give nothing for a piece that is empty or damaged, which is left to `decode`.
    virtual std::optional<std::uint64_t> raw_offset(PieceId const& /*piece*/) const { return std::nullopt; }
    /// With the tables that the pieces share.
    virtual std::vector<std::byte> jpeg_stream(PieceId const& /*piece*/) const { return {}; }
  };
}  // namespace sluice::slide
