#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::slide {
  /// In cells.
  struct Strides {
    static Strides of(bool is_interleaved, Index channels, Index2 size) {
      return is_interleaved ? Strides{1, std::int64_t{size.x} * channels, channels}
                            : Strides{std::int64_t{size.x} * size.y, size.x, 1};
    }

    SLUICE_KERNEL std::int64_t place(std::int64_t at_channel, std::int64_t at_y, std::int64_t at_x) const {
      return at_channel * channel + at_y * y + at_x * x;
    }

    std::int64_t channel;
    std::int64_t y;
    std::int64_t x;
  };

  /// Copies a box of pixels on the host, between any two layouts.
  void copy_pixels(std::byte* to, Strides to_strides, std::byte const* from, Strides from_strides, Index channels,
                   Index2 size, std::size_t cell_bytes);

  /// Fills `to`, whose size is a multiple of the pattern's.
  void repeat_into(std::span<std::byte> to, std::span<std::byte const> pattern);
}  // namespace sluice::slide
