#include "plugins/IO/src/csv/Record.h"

#include <algorithm>
#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  namespace {
    char const* find_field_end(char const* at, char separator) {
      while (!ends_field(*at, separator)) ++at;
      return at;
    }

    Field cut_quoted_field(char const*& at, char const* end, char separator) {
      auto const* const first = at + 1;
      auto const* last = std::find(first, end, '"');
      while (last != end && last[1] == '"') last = std::find(last + 2, end, '"');
      if (last == end) {
        at = end - 1;
        return {.text = {first, at}, .quoted = true, .fault = QuoteFault::unclosed};
      }
      auto const* const rest = separator == blanks ? last + 1 : skip_padding(last + 1, separator);
      at = find_field_end(rest, separator);
      return {
          .text = {first, last}, .quoted = true, .fault = at == rest ? QuoteFault::none : QuoteFault::text_after_quote};
    }

    /// Where the record at `at` has its line end, or null if a quote in it is still open at `end`.
    char const* find_record_end(char const* at, char const* end, char separator) {
      if (is_comment(at, separator)) return find_line_end(at);
      for (bool more = true; more; more = next_field(at, separator)) {
        if (cut_field(at, end, separator).fault == QuoteFault::unclosed) return nullptr;
      }
      return at;
    }
  }  // namespace

  std::size_t Record::filled() const {
    auto count = cells.size();
    while (count > 0 && cells[count - 1].empty()) --count;
    return count;
  }

  Field cut_field(char const*& at, char const* end, char separator) {
    at = skip_padding(at, separator);
    if (*at == '"') return cut_quoted_field(at, end, separator);
    auto const* const first = at;
    at = find_field_end(at, separator);
    auto const* last = at;
    while (last != first && is_blank(last[-1])) --last;
    return {.text = {first, last}};
  }

  std::string cell_text(Field const& field) {
    if (!field.quoted) return std::string(field.text);
    std::string text;
    text.reserve(field.text.size());
    for (auto rest = field.text; !rest.empty();) {
      text += rest.front() == '\r' ? '\n' : rest.front();
      rest.remove_prefix(rest.starts_with("\"\"") || rest.starts_with("\r\n") ? 2 : 1);
    }
    return text;
  }

  Record split_record(std::string_view text, char separator) {
    Record record{.cells = {}, .separator = separator};
    auto const* at = text.data();
    for (bool more = true; more; more = next_field(at, separator)) {
      auto const field = cut_field(at, text.data() + text.size(), separator);
      record.cells.push_back(cell_text(field));
      if (record.fault == QuoteFault::none || field.fault == QuoteFault::unclosed) record.fault = field.fault;
    }
    record.bytes = static_cast<std::size_t>(at - text.data());
    return record;
  }

  char const* find_blank_row_end(char const* at, char separator) {
    constexpr char end_of_file_mark = '\x1A';
    while (is_blank(*at) || *at == separator || *at == end_of_file_mark || (*at == '"' && at[1] == '"')) {
      at += *at == '"' ? 2 : 1;
    }
    return is_line_end(*at) ? at : nullptr;
  }

  bool is_spreadsheet_error(std::string_view line) {
    constexpr std::string_view any_separator = ",;|\t ";
    auto const cell = line.substr(0, line.find_first_of(any_separator));
    auto const rest = line.substr(cell.size());
    bool const named = cell == "#N/A" || cell == "#NV" || cell.ends_with('!') || cell.ends_with('?');
    bool const too_narrow = cell.size() > 3 && cell.find_first_not_of('#') == std::string_view::npos;
    auto const next = rest.substr(std::min(rest.find_first_not_of(any_separator), rest.size()));
    bool const has_values = next.find_first_of(named ? "0123456789-#" : "0123456789") == 0 ||
                            (!next.empty() && rest.find_first_of(",;|") == 0);
    return ((named && cell.size() > 2) || too_narrow) && has_values;
  }

  std::size_t whole_lines(std::string_view text) {
    // A CR at the very end may be the first half of CRLF.
    text.remove_suffix(text.ends_with('\r') ? 1 : 0);
    return static_cast<std::size_t>(text.rend() - std::find_if(text.rbegin(), text.rend(), is_line_end));
  }

  bool is_row_number(std::string_view label) {
    return std::ranges::all_of(label, is_digit) && (label.size() < 2 || label.front() != '0');
  }

  std::size_t whole_records(std::string_view text, char separator) {
    return closed_records(text.substr(0, whole_lines(text)), separator);
  }

  std::size_t closed_records(std::string_view lines, char separator) {
    auto const* const end = lines.data() + lines.size();
    // Only the lines with a quote in them need to be split.
    for (auto quote = lines.find('"'); quote != std::string_view::npos;) {
      auto const start = lines.find_last_of("\r\n", quote) + 1;
      auto const* const record_end = find_record_end(lines.data() + start, end, separator);
      if (record_end == nullptr) return start;
      quote = lines.find('"', static_cast<std::size_t>(record_end - lines.data()));
    }
    return lines.size();
  }

  std::size_t count_line_ends(std::string_view text) {
    if (text.empty()) return 0;
    // Counting in bytes, a stretch at a time, lets the compiler use whole vectors.
    constexpr std::size_t stretch = 240;
    std::size_t count = is_line_end(text.back()) ? 1 : 0;
    for (std::size_t start = 0; start + 1 < text.size(); start += stretch) {
      auto const stop = std::min(start + stretch, text.size() - 1);
      std::uint8_t ends = 0;
      for (auto i = start; i < stop; ++i) {
        auto const lone_cr = static_cast<unsigned>(text[i] == '\r') & static_cast<unsigned>(text[i + 1] != '\n');
        ends = static_cast<std::uint8_t>(ends + (static_cast<unsigned>(text[i] == '\n') | lone_cr));
      }
      count += ends;
    }
    return count;
  }
}  // namespace sluice::io
