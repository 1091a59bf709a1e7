#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/IO/src/files/Text.h"

// Splitting CSV text into records and fields. All text given to these functions ends in a line end, which stops
// their scans without a check of the length.
namespace sluice::io {
  inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;
  inline constexpr std::string_view line_too_long = "the line is longer than 1 MiB, the limit for CSV";

  /// The separator that stands for any run of spaces and tabs.
  inline constexpr char blanks = ' ';

  /// In order of preference. The comma comes late because it may also be a decimal mark.
  inline constexpr std::array separators{';', '\t', '|', ',', blanks};

  enum class QuoteFault : std::uint8_t { none, unclosed, text_after_quote };

  struct Field {
    std::string_view text;  ///< Without outer blanks and quotes; inner quotes are still doubled.
    bool quoted = false;
    QuoteFault fault = QuoteFault::none;
  };

  /// One row, with its cells as they are meant.
  struct Record {
    std::vector<std::string> cells;
    char separator = ',';
    QuoteFault fault = QuoteFault::none;
    std::size_t bytes = 0;  ///< Without the final line end.

    /// The number of cells up to the last one that holds something.
    std::size_t filled() const;
  };

  /// Skips the blanks that may pad a field.
  inline char const* skip_padding(char const* at, char separator) {
    while (*at == ' ' || (*at == '\t' && separator != '\t')) ++at;
    return at;
  }

  inline bool ends_field(char c, char separator) {
    return c == separator || is_line_end(c) || (c == '\t' && separator == blanks);
  }

  /// Steps from the end of a field to the next one. False if the row ends instead.
  inline bool next_field(char const*& at, char separator) {
    if (separator == blanks) {
      at = skip_padding(at, separator);
      return !is_line_end(*at);
    }
    if (*at != separator) return false;
    ++at;
    return true;
  }

  /// Steps over the line end at `at`, which may be LF, CR or both.
  inline char const* skip_line_end(char const* at, char const* end) {
    return at + (*at == '\r' && at + 1 != end && at[1] == '\n' ? 2 : 1);
  }

  inline char const* find_line_end(char const* at) {
    while (!is_line_end(*at)) ++at;
    return at;
  }

  /// Reads the field at `at`, and leaves `at` on the separator or line end after it.
  Field cut_field(char const*& at, char const* end, char separator);

  /// The field's text, with doubled quotes made single and line ends made LF.
  std::string cell_text(Field const& field);

  /// Splits the record that `text` starts with.
  Record split_record(std::string_view text, char separator);

  /// Whether the line at `at` is a comment. Quotes mean nothing in one.
  inline bool is_comment(char const* at, char separator) { return *skip_padding(at, separator) == '#'; }

  /// The end of the line at `at` if it holds only blanks and empty fields, or else null.
  char const* find_blank_row_end(char const* at, char separator);

  /// Whether `line` is no comment, but starts with a cell like #N/A or #DIV/0! and goes on with values.
  bool is_spreadsheet_error(std::string_view line);

  /// Whether a label in pandas' index says no more than where its row was.
  bool is_row_number(std::string_view label);

  /// The size of the whole records at the start of `text`, which here may end anywhere.
  std::size_t whole_records(std::string_view text, char separator);

  /// The same for text that ends in a line end.
  std::size_t closed_records(std::string_view lines, char separator);

  /// The size of the whole lines at the start of `text`, which here may end anywhere.
  std::size_t whole_lines(std::string_view text);

  std::size_t count_line_ends(std::string_view text);
}  // namespace sluice::io
