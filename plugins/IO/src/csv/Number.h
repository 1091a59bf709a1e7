#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  /// The decimal mark of a number. An ambiguous one, as in 1,234 or 1.234, could also set off thousands.
  enum class Mark : std::uint8_t { none, point, ambiguous_point, comma, ambiguous_comma };

  constexpr bool is_comma(Mark mark) { return mark == Mark::comma || mark == Mark::ambiguous_comma; }

  enum class NumberFault : std::uint8_t { none, empty, not_a_number, grouped, not_finite, out_of_range, fractional };

  template <class T>
  struct Parsed {
    T value{};
    Mark mark = Mark::none;
    NumberFault fault = NumberFault::none;
  };

  /// Reads a whole cell as the nearest float, which may be `inf` or `nan`, or as exactly an integer or a bool.
  template <class T>
  Parsed<T> parse_number(std::string_view text);

  /// The cell as a whole number, or 0 if it is none.
  std::uint64_t whole_or_zero(std::string_view text);

  /// Rounds the number that `text` starts with, and returns its end. It must not have a plus sign.
  template <std::floating_point T>
  char const* scan_float(std::string_view text, char decimal_mark, T& value);

  /// Whether `text` is written in digits as a number, whatever its size.
  bool is_number(std::string_view text);

  /// The decimal mark of `text`, if it is a number.
  Mark mark_of(std::string_view text);

  /// Says what is wrong with `text`, which was to be read as the type called `type`.
  std::string describe(NumberFault fault, std::string_view text, std::string_view type);

  inline Mark classify_mark(char mark, std::string_view whole_digits, std::size_t fraction_digits) {
    bool const ambiguous = fraction_digits == 3 && whole_digits.size() - 1 < 3 && whole_digits.front() != '0';
    if (mark == '.') return ambiguous ? Mark::ambiguous_point : Mark::point;
    return ambiguous ? Mark::ambiguous_comma : Mark::comma;
  }

  /// A number of the form that nearly all cells have: an optional minus, digits, and perhaps a mark and more digits.
  struct PlainNumber {
    static constexpr std::size_t max_digits = std::numeric_limits<std::uint64_t>::digits10;

    char const* end = nullptr;  ///< Null if the text does not start with such a number.
    std::uint64_t digits = 0;
    std::size_t fraction_digits = 0;
    bool negative = false;
    Mark mark = Mark::none;

    /// Scans text that ends in a line end. The decimal mark is a point or `other_mark`.
    static PlainNumber scan(char const* at, char other_mark) {
      PlainNumber number{.negative = *at == '-'};
      auto const* const whole = at + static_cast<int>(number.negative);
      at = number.take_digits(whole);
      std::string_view const whole_digits(whole, at);
      if ((*at == '.' || *at == other_mark) && is_digit(at[1])) {
        auto const* const mark = at;
        at = number.take_digits(mark + 1);
        number.fraction_digits = static_cast<std::size_t>(at - mark - 1);
        number.mark = classify_mark(*mark, whole_digits, number.fraction_digits);
      }
      if (!whole_digits.empty() && whole_digits.size() + number.fraction_digits <= max_digits) number.end = at;
      return number;
    }

    /// Takes an exponent like e+02 that only moves the mark among the digits, as numpy.savetxt writes integers.
    void take_exponent() {
      if (end == nullptr || end[0] != 'e' || end[1] != '+' || !is_digit(end[2]) || !is_digit(end[3])) return;
      auto const exponent = static_cast<std::size_t>(end[2] - '0') * 10 + static_cast<std::size_t>(end[3] - '0');
      if (exponent > fraction_digits) return;
      fraction_digits -= exponent;
      end += 4;
    }

    /// Converts if that takes only one division of exact operands, which rounds once and correctly.
    template <std::floating_point T>
    bool convert(T& value) const {
      static constexpr std::array<T, 11> exact_powers{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10};
      // A table, since a branch on the sign of measured data is mispredicted half the time.
      static constexpr std::array<T, 2> signs{1, -1};
      if (digits >> std::numeric_limits<T>::digits != 0 || fraction_digits >= exact_powers.size()) return false;
      value =
          static_cast<T>(static_cast<std::int64_t>(digits)) / exact_powers[fraction_digits] * signs[negative ? 1 : 0];
      return true;
    }

    /// Converts if the number is whole, not negative, and in the range of `T`.
    template <std::integral T>
    bool convert(T& value) const {
      auto whole = digits;
      if (fraction_digits > 0) {
        if (digits % powers_of_ten[fraction_digits] != 0) return false;
        whole /= powers_of_ten[fraction_digits];
      }
      value = static_cast<T>(whole);
      return !negative && whole <= static_cast<std::uint64_t>(std::numeric_limits<T>::max());
    }

   private:
    static constexpr auto powers_of_ten = [] {
      std::array<std::uint64_t, max_digits> powers{1};
      for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
      return powers;
    }();

    char const* take_digits(char const* at) {
      for (; is_digit(*at); ++at) digits = (digits * 10) + static_cast<std::uint64_t>(*at - '0');
      return at;
    }
  };

  /// Whether `value`, which was read from `text`, may have lost digits that a 64-bit integer would keep.
  inline bool is_long_whole_number(std::string_view text, double value) {
    return std::abs(value) >= 0x1p53 && std::abs(value) <= 0x1p64 &&
           text.find_first_of(".,eE") == std::string_view::npos;
  }
}  // namespace sluice::io
