#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "DataFormats/Image/interface/ImageTraits.h"
#include "DataFormats/Image/interface/Tiling.h"
#include "HeterogeneousCore/Table/interface/ColumnType.h"
#include "plugins/Slide/src/CopyPixels.h"

namespace sluice::slide {
  /// The most that a tile, a strip or a chunk may have when it is decoded.
  inline constexpr std::size_t most_piece_bytes = std::size_t{1} << 30;

  /// One level of an image in a file, which holds it in pieces of one size.
  struct StoredForm {
    std::size_t piece_bytes() const { return size_of(type) * piece_channels * pieces.tile_width * pieces.tile_height; }
    Index groups() const { return divide_up(channels, piece_channels); }
    std::int64_t piece_count() const {
      return pieces.columns() * pieces.rows() * pieces.planes * pieces.times * groups();
    }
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
    Index2 margin = {};           ///< How many pixels of the first piece lie before the image.
  };

  struct Region {
    std::int64_t x;
    std::int64_t y;
    std::int64_t width;
    std::int64_t height;
  };

  struct PieceId {
    auto operator<=>(PieceId const&) const = default;

    Index time;
    Index plane;
    Index group;  ///< Of channels.
    std::int64_t row;
    std::int64_t column;
  };

  /// Pieces run along x, y, z, channels and time.
  PieceId piece_numbered(StoredForm const& form, std::int64_t number);

  /// What a device could make the pieces from, with nothing left to convert.
  enum class Coding { other, raw, plain_jpeg, ycbcr_jpeg };

  class StoredImage {
   public:
    virtual ~StoredImage() = default;

    StoredForm const& form() const { return form_; }
    /// With an entry for each channel.
    ImageTraits const& traits() const { return traits_; }

    /// Fills at least the part of `to` that lies in the image. Runs on many threads at once.
    /// Throws an `Error` that names the file and the piece.
    virtual void decode(PieceId const& piece, std::span<std::byte> to) const = 0;

    /// Decodes a piece that lies wholly in the image straight into the rows of a wider one, if the coding allows that.
    virtual bool decode_in_place(PieceId const& /*piece*/, std::byte* /*to*/, std::size_t /*row_bytes*/) const {
      return false;
    }

    /// Only this region will be read. An image that is drawn on demand then changes its pieces to fit it.
    virtual void keep_to(Region const& /*region*/) {}

    /// The file that changes if the image is made anew. Unless their coding is `other`, it holds the pieces.
    virtual std::filesystem::path defining_file() const = 0;

    /// False for a piece that the file is known to leave out, which `decode` fills with the background.
    virtual bool has(PieceId const& /*piece*/) const { return true; }

    virtual Coding coding() const { return Coding::other; }

    // These give nothing for a piece that is empty or damaged, which is left to `decode`.
    virtual std::optional<std::uint64_t> raw_offset(PieceId const& /*piece*/) const { return std::nullopt; }
    /// With the tables that the pieces share.
    virtual std::vector<std::byte> jpeg_stream(PieceId const& /*piece*/) const { return {}; }

   protected:
    StoredForm form_;
    ImageTraits traits_;
  };

  /// Enlarges the pixels of a level, so that it covers an image of that many of the present ones.
  inline void cover(Tiling& level, std::int64_t width, std::int64_t height) {
    level.enlarge_pixels(static_cast<double>(width) / static_cast<double>(level.width),
                         static_cast<double>(height) / static_cast<double>(level.height));
  }

  /// The channels of a photograph, whose samples go up to `white`, or to an unknown value if that is 0.
  std::vector<ImageChannel> rgb_channels(double white);

  /// The largest value of an integer type, and 0 for floats.
  double largest_integer(ColumnType type);

  /// What the image says, or else the largest value of an integer type, and 1 for floats. `traits` may be null.
  inline double white_level(ImageTraits const* traits, ColumnType type) {
    return traits && traits->white > 0 ? traits->white : max(largest_integer(type), 1.0);
  }

  /// The least and the largest finite value in the part of a piece that lies in the image, for each of its channels.
  /// Of a channel without any, the least is above the largest.
  std::vector<std::array<double, 2>> ranges_in(StoredImage const& image, PieceId const& piece);
}  // namespace sluice::slide
