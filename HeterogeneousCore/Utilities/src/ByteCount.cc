#include "HeterogeneousCore/Utilities/interface/detail/ByteCount.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace sluice::detail {
  namespace {
    struct Unit {
      std::string_view name;
      double bytes;
    };

    constexpr std::array units{Unit{"", 1},         Unit{"b", 1},       Unit{"kb", 1e3},     Unit{"mb", 1e6},
                               Unit{"gb", 1e9},     Unit{"tb", 1e12},   Unit{"kib", 0x1p10}, Unit{"mib", 0x1p20},
                               Unit{"gib", 0x1p30}, Unit{"tib", 0x1p40}};
  }  // namespace

  std::optional<std::int64_t> parse_byte_count(std::string_view text) {
    double amount = 0;
    auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
    if (error != std::errc()) return std::nullopt;
    text.remove_prefix(end - text.data());
    if (text.starts_with(' ')) text.remove_prefix(1);
    auto const lower = [](unsigned char c) { return std::tolower(c); };
    for (auto const& unit : units) {
      double const bytes = std::round(amount * unit.bytes);
      if (std::ranges::equal(text, unit.name, {}, lower) && amount >= 0 && bytes < 0x1p63) {
        return static_cast<std::int64_t>(bytes);
      }
    }
    return std::nullopt;
  }
}  // namespace sluice::detail
