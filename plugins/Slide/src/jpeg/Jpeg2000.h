#pragma once

#include <span>

#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  inline constexpr std::uint16_t aperio_ycbcr_compression = 33003;
  inline constexpr std::uint16_t aperio_rgb_compression = 33005;

  /// Decodes a code stream or a JP2 file into an interleaved piece, of which it must cover the size `needed`.
  void decode_jpeg_2000(std::span<std::byte const> from, StoredForm const& form, Index2 needed, bool is_ycbcr,
                        std::span<std::byte> to);
}  // namespace sluice::slide
