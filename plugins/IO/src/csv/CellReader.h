#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

#include "plugins/IO/src/csv/Number.h"
#include "plugins/IO/src/csv/Record.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  /// Reads the cells of a block's text one by one, and notes in the block which decimal marks it meets.
  /// Each call that takes `at` reads the field there, and on success leaves `at` at its end.
  class CellReader {
   public:
    /// Where and why a field was no number.
    struct Failure {
      char const* field = nullptr;
      NumberFault fault = NumberFault::none;
    };

    CellReader(char const* end, char separator, Block& block)
        : end_(end), separator_(separator), other_mark_(separator == ',' ? '.' : ','), block_(&block) {}

    void start_row(std::size_t line) {
      line_ = line;
      row_has_quotes_ = false;
    }

    /// Until the next call, an empty cell is read as the number `text`, unless that is null.
    void read_empty_as(std::string const* text) { empty_as_ = text; }

    template <class T>
    [[gnu::always_inline]] bool take(char const*& at, T& value) {
      auto const number = PlainNumber::scan(at, other_mark_);
      if (number.end != nullptr && ends_field(*number.end, separator_) && number.convert(value)) {
        note_mark(number.mark, {at, number.end});
        at = number.end;
        return true;
      }
      at = take_unusual_number(at, number.mark, value);
      return at != nullptr;
    }

    /// The value points into the text, or into the block if it had to be unescaped.
    bool take(char const*& at, std::string_view& value);

    bool take_whole_or_zero(char const*& at, std::uint64_t& value);

    Field cut(char const*& at) {
      auto const field = cut_field(at, end_, separator_);
      row_has_quotes_ = row_has_quotes_ || field.quoted;
      return field;
    }

    /// Only such a row can span several lines.
    bool row_has_quotes() const { return row_has_quotes_; }

    bool has_met(Mark mark) const { return (block_marks_ & bit(mark)) != 0; }

    Failure const& failure() const { return failure_; }

   private:
    static constexpr unsigned bit(Mark mark) { return 1U << static_cast<unsigned>(mark); }

    /// Returns the end of the field, or null if it is no such number. Tries first the forms that fill whole files:
    /// long, with an exponent, padded or quoted. `mark` is what a plain scan has found.
    template <class T>
    [[gnu::noinline]] char const* take_unusual_number(char const* start, Mark mark, T& value) {
      auto const* first = skip_padding(start, separator_);
      bool const quoted = *first == '"';
      first += quoted ? 1 : 0;
      auto const is_whole_field = [&](char const* last) {
        return last != nullptr && (!quoted || *last == '"') && ends_field(last[quoted ? 1 : 0], separator_);
      };
      char const* end = nullptr;
      if (first != start || std::integral<T>) {
        auto number = PlainNumber::scan(first, quoted ? ',' : other_mark_);
        number.take_exponent();
        mark = number.mark;
        if (is_whole_field(number.end) && number.convert(value)) end = number.end;
      }
      if constexpr (std::floating_point<T>) {
        if (end == nullptr && mark != Mark::none) {
          auto const* const last = scan_float({first, end_}, is_comma(mark) ? ',' : '.', value);
          if (is_whole_field(last) && std::isfinite(value)) end = last;
        }
      }
      if (end == nullptr) return take_any_number(start, value);
      note_mark(mark, {first, end});
      return end + (quoted ? 1 : 0);
    }

    template <class T>
    char const* take_any_number(char const* start, T& value) {
      auto const* at = start;
      auto const field = cut(at);
      if (field.fault != QuoteFault::none) return nullptr;
      bool const is_null = empty_as_ != nullptr && trimmed(field.text).empty();
      auto const parsed = parse_number<T>(is_null ? std::string_view(*empty_as_) : field.text);
      if (parsed.fault != NumberFault::none) {
        failure_ = {.field = start, .fault = parsed.fault};
        return nullptr;
      }
      if (!is_null) note_mark(parsed.mark, field.text);
      value = parsed.value;
      return at;
    }

    void note_mark(Mark mark, std::string_view number) {
      if ((bit(mark) & ~block_marks_) != 0) note_mark_use(mark, number);
    }

    void note_mark_use(Mark mark, std::string_view number);

    char const* end_;
    char separator_;
    char other_mark_;
    Block* block_;
    std::string const* empty_as_ = nullptr;
    std::size_t line_ = 0;
    unsigned block_marks_ = bit(Mark::none);
    bool row_has_quotes_ = false;
    Failure failure_;
  };
}  // namespace sluice::io
