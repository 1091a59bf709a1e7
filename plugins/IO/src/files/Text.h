#pragma once

#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Text.h"

namespace sluice::io {

  constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
  constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
  constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
}  // namespace sluice::io
