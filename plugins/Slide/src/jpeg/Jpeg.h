#pragma once

#include <span>
#include <vector>

#include "plugins/Slide/src/StoredImage.h"

namespace sluice::slide {
  /// libjpeg takes its slow path through the last few kilobytes of a buffer, so `decode_jpeg` appends so many.
  inline constexpr std::size_t jpeg_padding_bytes = 8192;

  /// What lies between the first and the last marker of a stream; nothing if it lacks one. Writers may pad with zeros.
  std::optional<std::span<std::byte const>> jpeg_body(std::span<std::byte const> stream);

  /// Decodes into an interleaved piece, of which the stream must cover the size `needed`. `tables` may be empty.
  /// Only the last strip of an image may have more rows than a piece.
  void decode_jpeg(std::span<std::byte const> tables, std::vector<std::byte> stream, StoredForm const& form,
                   Index2 needed, bool is_ycbcr, bool is_strip, std::byte* to, std::size_t row_bytes);
}  // namespace sluice::slide
