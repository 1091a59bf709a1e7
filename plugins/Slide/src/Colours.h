#pragma once

#include <fmt/ranges.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "DataFormats/Image/interface/ImageTraits.h"

namespace sluice::slide {
  /// From 0xRRGGBB.
  inline Rgb rgb_from_bits(std::uint32_t bits) {
    return {static_cast<std::uint8_t>(bits >> 16U), static_cast<std::uint8_t>(bits >> 8U),
            static_cast<std::uint8_t>(bits)};
  }

  /// From text like "FF8000".
  inline std::optional<Rgb> rgb_from_hex(std::string_view text) {
    if (text.starts_with('#')) text.remove_prefix(1);
    std::uint32_t bits = 0;
    if (text.size() != 6 || std::from_chars(text.begin(), text.end(), bits, 16).ptr != text.end()) return std::nullopt;
    return rgb_from_bits(bits);
  }

  /// From the ends of a lookup table.
  inline void set_colour_from_ramp(ImageChannel& channel, Rgb const& first, Rgb const& last) {
    auto const brightness = [](Rgb const& colour) { return colour[0] + colour[1] + colour[2]; };
    channel.is_inverted = brightness(first) > brightness(last);
    if (auto const bright = channel.is_inverted ? first : last; brightness(bright) > 0) channel.colour = bright;
  }

  inline std::string hex_of(Rgb const& colour) { return fmt::format("{:02X}", fmt::join(colour, "")); }
}  // namespace sluice::slide
