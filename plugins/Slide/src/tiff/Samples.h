#pragma once

#include "plugins/Slide/src/tiff/TiffPage.h"

namespace sluice::slide {
  /// The bytes of one row of a piece as libtiff gives it.
  std::size_t stored_row_bytes(TiffPage const& page);

  /// Of the handle's page, whose samples have up to 16 bits.
  std::vector<Rgb> palette_of(TiffHandle const& handle, unsigned bits);

  /// For `own_predictor`. `is_swapped` says that libtiff has reversed the bytes of each sample.
  void undo_predictor(TiffPage const& page, bool is_swapped, Index rows, std::byte* piece);

  /// Turns the first rows of a piece from samples as they are stored into those of the page's form. The handle is on
  /// the page.
  void convert_samples(TiffHandle const& handle, TiffPage const& page, Index rows, std::byte const* from,
                       std::byte* to);

  /// For min-is-white. Samples after a pixel's first, such as alpha, stay.
  void invert_grey(TiffPage const& page, std::span<std::byte> piece);
}  // namespace sluice::slide
