#pragma once

#include <span>
#include <string_view>

// The build writes their definitions: see cmake/EmbedHeaders.cmake.

namespace sluice::detail {
  struct EmbeddedHeader {
    char const* name;
    char const* text;
  };

  std::span<EmbeddedHeader const> embedded_headers();

  /// The SHA-256 of their names and texts.
  std::string_view embedded_digest();
}  // namespace sluice::detail
