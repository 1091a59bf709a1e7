#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "plugins/Slide/src/StoredImage.h"
#include "plugins/Slide/src/zarr/Codec.h"

namespace sluice::slide {
  inline constexpr std::string_view all_axes = "tczyx";

  /// A number for each of `all_axes`.
  using AlongAxes = std::array<std::int64_t, 5>;

  /// Each file holds a block of chunks, and an index of where they lie in it.
  struct Sharding {
    /// An offset and a size, both all ones for a chunk that is missing.
    using Entry = std::array<std::uint64_t, 2>;
    static constexpr Entry missing{UINT64_MAX, UINT64_MAX};

    std::int64_t slots() const { return chunks[0] * chunks[1] * chunks[2] * chunks[3] * chunks[4]; }
    std::uint64_t index_bytes() const { return slots() * sizeof(Entry) + (has_checksum ? checksum_bytes : 0); }

    AlongAxes chunks;
    bool is_index_first = false;
    bool has_checksum = true;
  };

  /// How one level of an image lies in a Zarr array. A piece is one plane of a chunk.
  struct ZarrLayout {
    struct Place {
      std::filesystem::path file;
      std::int64_t slot;  ///< In the shard's index.
    };

    Place place_of(PieceId const& piece) const;
    AlongAxes chunk_shape() const {
      return {chunk_times, stored.piece_channels, chunk_planes, stored.pieces.tile_height, stored.pieces.tile_width};
    }

    std::filesystem::path folder;
    std::filesystem::path metadata;  ///< If it was read from there.
    StoredForm stored;
    std::string axes;   ///< Some of `all_axes`, in the order of the array's shape.
    std::string order;  ///< The same, as they lie in a chunk, the slowest first.
    Index chunk_planes = 1;
    Index chunk_times = 1;
    Codec codec = Codec::blosc;
    bool has_checksum = false;
    std::optional<Sharding> sharding;
    std::string key_start;  ///< "c" in Zarr 3's own naming of chunks.
    char key_separator = '/';
    bool is_big_endian = false;
    std::array<std::byte, 8> fill{};
  };
}  // namespace sluice::slide
