#include "HeterogeneousCore/Utilities/interface/Suggest.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace sluice {
  namespace {
    constexpr std::size_t longest_compared = 64;

    bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

    std::size_t edit_distance(std::string_view a, std::string_view b) {
      std::vector<std::size_t> row(b.size() + 1);
      std::iota(row.begin(), row.end(), 0);
      for (char const letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 0; j < b.size(); ++j) {
          auto const replaced = diagonal + (same_letter(letter, b[j]) ? 0 : 1);
          diagonal = row[j + 1];
          row[j + 1] = std::min({replaced, row[j] + 1, diagonal + 1});
        }
      }
      return row.back();
    }
  }  // namespace

  std::string suggest(std::string_view unknown, std::vector<std::string> const& known) {
    if (known.empty()) return "";
    unknown = unknown.substr(0, longest_compared);
    auto const distance = [&](std::string const& name) { return edit_distance(unknown, name); };
    auto const& nearest = *std::ranges::min_element(known, {}, distance);
    auto const tolerance = std::max<std::size_t>(2, std::max(unknown.size(), nearest.size()) / 3);
    if (distance(nearest) <= tolerance) return fmt::format("; did you mean '{}'?", nearest);
    return fmt::format("; the choices are: {}", fmt::join(known, ", "));
  }
}  // namespace sluice
