#pragma once

#include <vector>

#include "plugins/Slide/src/StoredImage.h"
#include "plugins/Slide/src/tiff/TiffHandle.h"

namespace sluice::slide {
  /// What one directory says of its pixels.
  struct TiffPage {
    /// Of the handle's present directory.
    explicit TiffPage(TiffHandle const& handle);

    /// Its pixels as they look. Throws for what is not supported.
    StoredForm form() const;

    bool has_pixels_like(TiffPage const& other) const {
      return samples == other.samples && bits == other.bits && sample_format == other.sample_format;
    }
    bool has_size_of(TiffPage const& other) const { return width == other.width && height == other.height; }
    bool is_jpeg_2000() const;

    /// Whether the samples as stored have another width than those of `form`, or are indices.
    bool needs_conversion() const;

    Coding coding() const;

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
  };
}  // namespace sluice::slide
