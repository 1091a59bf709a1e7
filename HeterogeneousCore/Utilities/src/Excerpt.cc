#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace sluice {
  namespace {
    constexpr std::size_t excerpt_bytes = 60;

    /// The length of the printable UTF-8 character that `text` starts with, or 0.
    std::size_t printable_length(std::string_view text) {
      constexpr std::array<char32_t, 5> lowest_code{0, 0, 0xA0, 0x800, 0x10000};
      auto const lead = static_cast<unsigned char>(text.front());
      auto const length = static_cast<std::size_t>(std::countl_one(lead));
      if (length == 0) return lead >= ' ' && lead != 0x7F ? 1 : 0;
      if (length == 1 || length > 4 || length > text.size()) return 0;
      char32_t code = lead & (0x7FU >> length);
      for (auto const c : text.substr(1, length - 1)) {
        auto const byte = static_cast<unsigned char>(c);
        if (std::countl_one(byte) != 1) return 0;
        code = (code << 6U) | (byte & 0x3FU);
      }
      bool const surrogate = code >= 0xD800 && code <= 0xDFFF;
      return code >= lowest_code.at(length) && code <= 0x10FFFF && !surrogate ? length : 0;
    }
  }  // namespace

  std::string excerpt(std::string_view text) {
    std::string shown;
    while (!text.empty() && shown.size() < excerpt_bytes) {
      auto const length = printable_length(text);
      if (length > 0) {
        shown += text.substr(0, length);
      } else {
        shown += text.front() == '\t' ? "\\t" : fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      }
      text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return fmt::format("'{}{}'", shown, text.empty() ? "" : "...");
  }
}  // namespace sluice
