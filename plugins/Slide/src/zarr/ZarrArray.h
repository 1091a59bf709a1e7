#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "plugins/Slide/src/StoredImage.h"
#include "plugins/Slide/src/zarr/Codec.h"

namespace sluice::slide {
  /// One level of an image as a Zarr array, whose chunks are its pieces.
  class ZarrArray final : public StoredImage {
   public:
    StoredForm const& form() const override { return stored; }

    /// A chunk that is missing has the fill value.
    void decode(PieceId const& chunk, std::span<std::byte> to) const override;

    bool has(PieceId const& chunk) const;

    /// Runs on many threads at once.
    void write(PieceId const& chunk, std::span<std::byte const> bytes) const;
    void write_compressed(PieceId const& chunk, std::string_view bytes) const;

    /// Takes a chunk back, with the folders that were made for it alone.
    void remove(PieceId const& chunk) const;

    std::filesystem::path folder;
    StoredForm stored;
    std::string axes;  ///< Some of "tczyx", in that order.
    Codec codec = Codec::blosc;
    std::string key_start;  ///< "c" in Zarr 3's own naming of chunks.
    char key_separator = '/';
    bool is_big_endian = false;
    std::array<std::byte, 8> fill{};

   private:
    std::filesystem::path path_of(PieceId const& chunk) const;
  };
}  // namespace sluice::slide
