#include "plugins/Slide/src/Units.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <string>

#include "HeterogeneousCore/Utilities/interface/Text.h"

namespace sluice::slide {
  namespace {
    struct Unit {
      std::string_view spelling;
      double size;
    };

    /// The micro sign comes as either of two letters, in Latin-1, and escaped by ImageJ. Each size is a power of ten.
    constexpr Unit prefixes[]{{"", 0},         {"k", 3},      {"kilo", 3},  {"d", -1},     {"deci", -1},
                              {"c", -2},       {"centi", -2}, {"m", -3},    {"milli", -3}, {"u", -6},
                              {"micro", -6},   {"µ", -6},     {"μ", -6},    {"\xb5", -6},  {"\\u00b5", -6},
                              {"\\u03bc", -6}, {"n", -9},     {"nano", -9}, {"p", -12},    {"pico", -12},
                              {"f", -15},      {"femto", -15}};

    /// `bases` spell the unit that takes a prefix, of which the result's unit is 10^`power`. `others` are in that unit.
    double converted(double value, std::string_view unit, std::initializer_list<std::string_view> bases, double power,
                     std::span<Unit const> others) {
      auto const name = lower_case(trimmed(unit));
      auto const is = [&](std::string const& known) {
        return name == known || (known.size() > 2 && name == known + 's');
      };
      for (auto const& other : others) {
        if (is(std::string(other.spelling))) return value * other.size;
      }
      for (auto const& prefix : prefixes) {
        for (auto const base : bases) {
          if (!is(std::string(prefix.spelling).append(base))) continue;
          // A negative power of ten is not exact.
          auto const exponent = prefix.size - power;
          return exponent < 0 ? value / std::pow(10, -exponent) : value * std::pow(10, exponent);
        }
      }
      return 0;
    }
  }  // namespace

  std::optional<double> leading_number(std::string_view text) {
    constexpr std::size_t longest = 64;
    std::string start(trimmed(text).substr(0, longest));
    std::ranges::replace(start, ',', '.');
    double number = 0;
    auto const* const first = start.data() + (start.starts_with('+') ? 1 : 0);
    if (std::from_chars(first, start.data() + start.size(), number).ec != std::errc()) return std::nullopt;
    return number;
  }

  double in_micrometres(double length, std::string_view unit) {
    constexpr Unit others[]{{"micron", 1},      {"Å", 1e-4},    {"\u212b", 1e-4}, {"\\u00c5", 1e-4},
                            {"angstrom", 1e-4}, {"thou", 25.4}, {"in", 25400},    {"inch", 25400},
                            {"inches", 25400},  {"ft", 304800}, {"foot", 304800}};
    return converted(length, unit, {"m", "meter", "metre"}, -6, others);
  }

  double in_seconds(double time, std::string_view unit) {
    constexpr Unit others[]{{"min", 60},    {"minute", 60}, {"h", 3600},   {"hr", 3600},
                            {"hour", 3600}, {"d", 86400},   {"day", 86400}};
    return converted(time, unit, {"s", "sec", "second"}, 0, others);
  }
}  // namespace sluice::slide
