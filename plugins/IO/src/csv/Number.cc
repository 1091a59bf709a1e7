#include "plugins/IO/src/csv/Number.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace sluice::io {
  namespace {
    constexpr std::string_view typographic_minus = "\xE2\x88\x92";

    /// The parts of a well-formed number.
    struct Syntax {
      bool negative = false;
      std::string_view magnitude;  ///< All that follows the sign.
      std::string_view whole;
      std::string_view fraction;
      char mark_character = '.';
      Mark mark = Mark::none;
      std::int64_t exponent = 0;
    };

    bool take(std::string_view& text, std::string_view prefix) {
      bool const found = text.starts_with(prefix);
      text.remove_prefix(found ? prefix.size() : 0);
      return found;
    }

    /// Takes a sign, if there is one, and returns whether it is a minus.
    bool take_sign(std::string_view& text) {
      return !take(text, "+") && (take(text, "-") || take(text, typographic_minus));
    }

    std::string_view take_digits(std::string_view& text) {
      std::string_view const digits(text.begin(), std::ranges::find_if_not(text, is_digit));
      text.remove_prefix(digits.size());
      return digits;
    }

    std::optional<std::int64_t> take_exponent(std::string_view& text) {
      constexpr std::int64_t beyond_any_type = 1'000'000'000;
      if (!take(text, "e") && !take(text, "E")) return 0;
      bool const negative = !take(text, "+") && take(text, "-");
      auto const digits = take_digits(text);
      std::int64_t exponent = 0;
      for (auto const digit : digits) exponent = std::min((exponent * 10) + (digit - '0'), beyond_any_type);
      return digits.empty() ? std::nullopt : std::optional(negative ? -exponent : exponent);
    }

    std::optional<Syntax> split_number(std::string_view text) {
      Syntax number;
      number.negative = take_sign(text);
      number.magnitude = text;
      number.whole = take_digits(text);
      bool const has_comma = take(text, ",");
      bool const has_mark = has_comma || take(text, ".");
      number.fraction = take_digits(text);
      auto const exponent = take_exponent(text);
      if (!exponent || (number.fraction.empty() && (has_comma || number.whole.empty())) || !text.empty()) {
        return std::nullopt;
      }
      number.exponent = *exponent;
      number.mark_character = has_comma ? ',' : '.';
      if (has_mark) {
        // The count includes any exponent, which no number with thousands set off has.
        auto const after_mark = number.magnitude.size() - number.whole.size() - 1;
        number.mark =
            classify_mark(number.mark_character, number.whole, after_mark == number.fraction.size() ? after_mark : 0);
      }
      return number;
    }

    /// Whether `text` is a number with its thousands set off, like 1,234.5 or 1 234,5.
    bool is_grouped(std::string_view text) {
      constexpr auto group_marks = std::to_array<std::string_view>({",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF"});
      take_sign(text);
      auto const lead = take_digits(text).size();
      if (lead == 0 || lead > 3 || std::ranges::none_of(group_marks, [&](auto mark) { return take(text, mark); })) {
        return false;
      }
      return take_digits(text).size() == 3 &&
             (text.empty() || std::ranges::any_of(group_marks, [&](auto mark) { return text.starts_with(mark); }));
    }

    NumberFault fault_of_malformed(std::string_view text) {
      if (text.empty()) return NumberFault::empty;
      if (is_grouped(text)) return NumberFault::grouped;
      take_sign(text);
      auto const word = lower_case(text);
      return word == "nan" || word == "inf" || word == "infinity" ? NumberFault::not_finite : NumberFault::not_a_number;
    }

    template <std::floating_point T>
    NumberFault convert(Syntax const& number, T& value) {
      scan_float(number.magnitude, number.mark_character, value);
      value = number.negative ? -value : value;
      return std::isfinite(value) ? NumberFault::none : NumberFault::out_of_range;
    }

    bool append_digit(std::uint64_t& value, char digit) {
      return !__builtin_mul_overflow(value, 10, &value) && !__builtin_add_overflow(value, digit - '0', &value);
    }

    /// Works on the digits, since going through a float would lose those of a 64-bit integer.
    NumberFault whole_magnitude(Syntax const& number, std::uint64_t& magnitude) {
      auto places_left = std::ssize(number.whole) + number.exponent;
      for (auto const part : {number.whole, number.fraction}) {
        for (auto const digit : part) {
          if (places_left-- <= 0) {
            if (digit != '0') return NumberFault::fractional;
          } else if (!append_digit(magnitude, digit)) {
            return NumberFault::out_of_range;
          }
        }
      }
      for (; places_left > 0 && magnitude != 0; --places_left) {
        if (!append_digit(magnitude, '0')) return NumberFault::out_of_range;
      }
      return NumberFault::none;
    }

    template <std::integral T>
    NumberFault convert(Syntax const& number, T& value) {
      std::uint64_t magnitude = 0;
      if (auto const fault = whole_magnitude(number, magnitude); fault != NumberFault::none) return fault;
      auto const highest = static_cast<std::uint64_t>(std::numeric_limits<T>::max());
      auto const lowest = std::numeric_limits<T>::is_signed ? highest + 1 : 0;
      value = static_cast<T>(number.negative ? 0 - magnitude : magnitude);
      return magnitude <= (number.negative ? lowest : highest) ? NumberFault::none : NumberFault::out_of_range;
    }
  }  // namespace

  template <std::floating_point T>
  char const* scan_float(std::string_view text, char decimal_mark, T& value) {
    fast_float::parse_options const options(fast_float::chars_format::general, decimal_mark);
    return fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options).ptr;
  }

  template char const* scan_float(std::string_view, char, float&);
  template char const* scan_float(std::string_view, char, double&);

  template <class T>
  Parsed<T> parse_number(std::string_view text) {
    text = trimmed(text);
    Parsed<T> parsed;
    if (auto const number = split_number(text)) {
      parsed.mark = number->mark;
      parsed.fault = convert(*number, parsed.value);
      return parsed;
    }
    if constexpr (std::same_as<T, bool>) {
      if (auto const word = lower_case(text); word == "true" || word == "false") return {.value = word == "true"};
    }
    parsed.fault = fault_of_malformed(text);
    if constexpr (std::floating_point<T>) {
      if (parsed.fault == NumberFault::not_finite) {
        using Limits = std::numeric_limits<T>;
        T const sign = take_sign(text) ? -1 : 1;
        return {.value = equal_ignoring_case(text, "nan") ? Limits::quiet_NaN() : sign * Limits::infinity()};
      }
    }
    return parsed;
  }

  template Parsed<bool> parse_number(std::string_view);
  template Parsed<std::int8_t> parse_number(std::string_view);
  template Parsed<std::int16_t> parse_number(std::string_view);
  template Parsed<std::int32_t> parse_number(std::string_view);
  template Parsed<std::int64_t> parse_number(std::string_view);
  template Parsed<std::uint8_t> parse_number(std::string_view);
  template Parsed<std::uint16_t> parse_number(std::string_view);
  template Parsed<std::uint32_t> parse_number(std::string_view);
  template Parsed<std::uint64_t> parse_number(std::string_view);
  template Parsed<float> parse_number(std::string_view);
  template Parsed<double> parse_number(std::string_view);

  std::uint64_t whole_or_zero(std::string_view text) {
    auto const parsed = parse_number<std::uint64_t>(text);
    return parsed.fault == NumberFault::none ? parsed.value : 0;
  }

  bool is_number(std::string_view text) { return split_number(text).has_value(); }

  Mark mark_of(std::string_view text) {
    auto const number = split_number(text);
    return number ? number->mark : Mark::none;
  }

  std::string describe(NumberFault fault, std::string_view text, std::string_view type) {
    switch (fault) {
      case NumberFault::empty:
        return "the cell is empty, but a number is needed";
      case NumberFault::grouped:
        return fmt::format("{} has a thousands separator; write the number without it", excerpt(text));
      case NumberFault::not_finite:
        return fmt::format("{} is not a finite number", excerpt(text));
      case NumberFault::out_of_range:
        return fmt::format("{} is beyond the range of {}", excerpt(text), type);
      case NumberFault::fractional:
        return fmt::format("{} is not a whole number", excerpt(text));
      default:
        return fmt::format("{} is not a number", excerpt(text));
    }
  }
}  // namespace sluice::io
