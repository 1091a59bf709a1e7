#pragma once

#include <memory>
#include <vector>

#include "plugins/Slide/src/StoredImage.h"
#include "plugins/Slide/src/tiff/TiffHandle.h"

namespace sluice::slide {
  inline constexpr std::size_t most_pages = 100'000;
  /// In all images of a file, which may have planes without pages of their own.
  inline constexpr std::size_t most_planes = 400'000;

  struct TiffFile {
    std::filesystem::path path;
    std::uint64_t bytes;
  };

  /// What one directory says of its pixels.
  struct TiffPage {
    /// Of the handle's present directory.
    TiffPage(TiffHandle const& handle, std::shared_ptr<TiffFile const> in_file);

    /// Throws for what is not supported.
    StoredForm form() const;

    bool has_pixels_like(TiffPage const& other) const {
      return samples == other.samples && bits == other.bits && sample_format == other.sample_format;
    }
    bool has_size_of(TiffPage const& other) const { return width == other.width && height == other.height; }
    bool is_jpeg_2000() const;
    bool is_rgb() const { return (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_YCBCR) && samples >= 3; }
    bool is_marked(std::uint32_t type) const { return (subfile_type & type) != 0; }
    bool shows_palette() const { return is_rendered && photometric == PHOTOMETRIC_PALETTE; }
    bool inverts() const { return is_rendered && photometric == PHOTOMETRIC_MINISWHITE; }

    /// Whether the samples as stored have another width than those of `form`, or are looked up in a palette.
    bool needs_conversion() const;

    Coding coding() const;

    std::shared_ptr<TiffFile const> file;
    std::shared_ptr<std::string const> description;
    std::uint64_t offset;
    std::uint32_t width;
    std::uint32_t height;
    bool is_tiled;
    std::uint32_t piece_width;
    std::uint32_t piece_height;
    std::uint16_t samples;
    std::uint16_t bits;
    std::uint16_t sample_format;
    std::uint16_t photometric;
    std::uint16_t compression;
    bool is_planar;
    bool has_swapped_bytes;
    bool has_reversed_bits;
    std::uint32_t depth;
    std::uint32_t subfile_type;
    std::uint16_t own_predictor = PREDICTOR_NONE;  ///< One that libtiff does not undo with this compression.
    bool has_spare_tiles = false;
    std::vector<std::uint64_t> sub_pages;
    /// For a plane without a directory of its own: how many bytes its pixels lie behind those of this one.
    std::uint64_t shift = 0;
    std::uint16_t first_sample = 0;  ///< If this stands for only some planes of a planar page.
    bool is_rendered = false;        ///< As `ReadOptions::renders` says.
  };

  /// Those of the file's main chain.
  std::vector<TiffPage> read_pages(std::filesystem::path const& path);

  /// The planes of a stack whose pixels follow those of its only page, as ImageJ stores more than 4 GiB.
  std::vector<TiffPage> planes_behind(TiffPage const& first, std::int64_t count);
}  // namespace sluice::slide
