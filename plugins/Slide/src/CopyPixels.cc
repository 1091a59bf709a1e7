#include "plugins/Slide/src/CopyPixels.h"

#include <algorithm>
#include <cstring>

#include "plugins/Slide/src/Vectorised.h"

namespace sluice::slide {
  namespace {
    /// Nearly all slides are 8-bit RGB, which needs byte shuffles to be fast.
    [[gnu::always_inline]] inline void split(std::byte* __restrict red, std::byte* __restrict green,
                                             std::byte* __restrict blue, std::byte const* __restrict from,
                                             std::int64_t count) {
      for (std::int64_t i = 0; i < count; ++i) {
        red[i] = from[3 * i];
        green[i] = from[3 * i + 1];
        blue[i] = from[3 * i + 2];
      }
    }

    template <std::int64_t Bytes>
    void copy_row(std::byte* to, Strides to_strides, std::byte const* from, Strides from_strides, Index channels,
                  Index width) {
      for (Index channel = 0; channel < channels; ++channel) {
        auto* const target = to + channel * to_strides.channel * Bytes;
        auto const* const source = from + channel * from_strides.channel * Bytes;
        if (to_strides.x == 1 && from_strides.x == 1) {
          std::memcpy(target, source, width * Bytes);
          continue;
        }
        for (Index x = 0; x < width; ++x) {
          std::memcpy(target + x * to_strides.x * Bytes, source + x * from_strides.x * Bytes, Bytes);
        }
      }
    }
  }  // namespace

  void copy_pixels(std::byte* to, Strides to_strides, std::byte const* from, Strides from_strides, Index channels,
                   Index2 size, std::size_t cell_bytes) {
    auto const is_packed = [&](Strides strides) { return strides.x == channels && strides.channel == 1; };
    bool const is_rgb = cell_bytes == 1 && channels == 3 && is_packed(from_strides) && to_strides.x == 1;
    auto const copy = cell_bytes == 1   ? copy_row<1>
                      : cell_bytes == 2 ? copy_row<2>
                      : cell_bytes == 4 ? copy_row<4>
                                        : copy_row<8>;
    auto const cell = static_cast<std::int64_t>(cell_bytes);  // A stride may be negative.
    for (Index y = 0; y < size.y; ++y) {
      auto* const target = to + y * to_strides.y * cell;
      auto const* const source = from + y * from_strides.y * cell;
      if (is_packed(to_strides) && is_packed(from_strides)) {
        std::memcpy(target, source, cell_bytes * channels * size.x);
      } else if (is_rgb) {
        vectorised<split>(target, target + to_strides.channel, target + 2 * to_strides.channel, source, size.x);
      } else {
        copy(target, to_strides, source, from_strides, channels, size.x);
      }
    }
  }

  void repeat_into(std::span<std::byte> to, std::span<std::byte const> pattern) {
    std::ranges::copy(pattern, to.begin());
    for (auto done = pattern.size(); done < to.size(); done *= 2) {
      std::memcpy(&to[done], to.data(), std::min(done, to.size() - done));
    }
  }
}  // namespace sluice::slide
