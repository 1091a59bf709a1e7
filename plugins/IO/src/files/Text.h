#pragma once

#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::io {

  constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
  constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
  constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

  /// Lowers ASCII letters only, whatever the locale.
  std::string lower_case(std::string_view text);

  bool equal_ignoring_case(std::string_view left, std::string_view right);

  /// Drops white space, no-break spaces and byte-order marks from both ends.
  std::string_view trimmed(std::string_view text);
}  // namespace sluice::io
