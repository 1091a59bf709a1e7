#include "plugins/IO/src/csv/CellKinds.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace sluice::io {
  namespace {
    /// No two decimals of so many digits share a normal float64.
    constexpr std::size_t safe_digits = std::numeric_limits<double>::digits10;

    /// The digits of a number from the first to the last that is not 0, with any decimal mark between them.
    std::string_view significant_part(std::string_view number) {
      auto const is_significant = [](char c) { return c >= '1' && c <= '9'; };
      number = {number.begin(), std::ranges::find_if(number, [](char c) { return c == 'e' || c == 'E'; })};
      while (!number.empty() && !is_significant(number.front())) number.remove_prefix(1);
      while (!number.empty() && !is_significant(number.back())) number.remove_suffix(1);
      return number;
    }

    bool have_same_digits(std::string_view left, std::string_view right) {
      for (; !left.empty() && !right.empty(); left.remove_prefix(1), right.remove_prefix(1)) {
        left.remove_prefix(is_digit(left.front()) ? 0 : 1);
        right.remove_prefix(is_digit(right.front()) ? 0 : 1);
        if (left.front() != right.front()) return false;
      }
      return left.empty() && right.empty();
    }

    /// Whether `number` is what printing `value` gives, in the shortest form or to as many digits.
    bool is_print_of(std::string_view number, double value) {
      auto const part = significant_part(number);
      auto const digits = static_cast<std::size_t>(std::ranges::count_if(part, is_digit));
      if (digits == 0 || (digits <= safe_digits && std::isnormal(value))) return true;
      std::array<char, 128> print{};
      auto const matches = [&](auto... precision) {
        auto const [end, failure] = std::to_chars(print.data(), print.data() + print.size(), value,
                                                  std::chars_format::scientific, precision...);
        return failure == std::errc() && have_same_digits(part, significant_part({print.data(), end}));
      };
      return matches() || matches(static_cast<int>(digits) - 1);
    }

    /// The likes of 007 are names.
    bool is_padded(std::string_view magnitude) {
      return magnitude.size() > 1 && magnitude[0] == '0' && is_digit(magnitude[1]);
    }
  }  // namespace

  void CellKinds::note(std::string_view cell) {
    if (cell.empty()) return note_text();
    auto const number = PlainNumber::scan(&cell.front(), '.');
    if (number.end == cell.data() + cell.size() && cell.size() <= safe_digits && cell != "-0" &&
        !is_padded(cell.substr(number.negative ? 1 : 0))) {
      seen_ |= bit(number.mark) | (number.mark != Mark::none ? real : 0) | (number.negative ? negative : 0);
    } else {
      seen_ |= kinds_of(trimmed(cell));
    }
  }

  std::uint32_t CellKinds::kinds_of(std::string_view cell) {
    auto const parsed = parse_number<double>(cell);
    if (parsed.fault != NumberFault::none) return text;
    if (!std::isfinite(parsed.value)) return real;
    auto const magnitude = cell.substr(cell.find_first_of("0123456789.,"));
    if (is_padded(magnitude)) return text;
    auto kinds = bit(parsed.mark) | (std::signbit(parsed.value) ? negative : 0);
    if (!is_print_of(magnitude, parsed.value)) kinds |= beyond_float64;
    if (!std::ranges::all_of(magnitude, is_digit) || (parsed.value == 0 && (kinds & negative) != 0)) {
      return kinds | real;
    }
    if (cell.starts_with('+')) kinds |= whole_with_plus;
    if (parse_number<std::int64_t>(cell).fault == NumberFault::none) return kinds;
    return kinds | (parse_number<std::uint64_t>(cell).fault == NumberFault::none ? beyond_int64 : real);
  }

  ColumnType CellKinds::type() const {
    auto const saw = [&](std::uint32_t kinds) { return (seen_ & kinds) != 0; };
    // +41 may be a dialling code, unless other cells show that the column has signs or measurements.
    if (saw(text) || (saw(whole_with_plus) && !saw(negative | real))) return ColumnType::text;
    if (!saw(real | beyond_int64)) return ColumnType::int64;
    if (!saw(real | negative)) return ColumnType::uint64;
    return saw(beyond_float64) ? ColumnType::text : ColumnType::float64;
  }
}  // namespace sluice::io
