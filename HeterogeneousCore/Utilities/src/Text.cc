#include "HeterogeneousCore/Utilities/interface/Text.h"

#include <algorithm>
#include <array>

namespace sluice {
  namespace {
    constexpr auto spaces = std::to_array<std::string_view>({" ", "\t", "\r", "\n", "\xC2\xA0", "\xEF\xBB\xBF"});

    char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

    bool drop_outer_space(std::string_view& text) {
      auto const size = text.size();
      for (auto const space : spaces) {
        text.remove_prefix(text.starts_with(space) ? space.size() : 0);
        text.remove_suffix(text.ends_with(space) ? space.size() : 0);
      }
      return text.size() != size;
    }
  }  // namespace

  std::string lower_case(std::string_view text) {
    std::string lowered(text);
    std::ranges::transform(lowered, lowered.begin(), lower_letter);
    return lowered;
  }

  bool equal_ignoring_case(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, {}, lower_letter, lower_letter);
  }

  std::string_view trimmed(std::string_view text) {
    auto const is_visible_ascii = [](char c) { return c > ' ' && c <= '~'; };
    while (!text.empty() && !(is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) {
      if (!drop_outer_space(text)) break;
    }
    return text;
  }
}  // namespace sluice
