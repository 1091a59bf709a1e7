#include "plugins/IO/src/csv/TopLines.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t max_preamble_bytes = std::size_t{16} << 20;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

    bool is_binary(std::string_view line) {
      return std::ranges::any_of(line, [](char c) { return static_cast<unsigned char>(c) < '\a'; });
    }

    /// The separator that a line such as sep=; declares.
    std::optional<char> declared_separator(std::string_view line) {
      line.remove_prefix(line.starts_with('"') ? 1 : 0);
      constexpr std::string_view key = "sep=";
      if (line.size() <= key.size() || !equal_ignoring_case(line.substr(0, key.size()), key)) return std::nullopt;
      auto const separator = line[key.size()];
      bool const alone = line.find_first_not_of(" \t\",;", key.size() + 1) == std::string_view::npos;
      return alone && !is_digit(separator) && std::string_view("\"./-#").find(separator) == std::string_view::npos
                 ? std::optional(separator)
                 : std::nullopt;
    }
  }  // namespace

  TopLines::TopLines(std::string_view text, std::string_view name)
      : text_(text), name_(name), here_{.offset = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0} {}

  std::string_view TopLines::line() const {
    auto const* const start = text_.data() + here_.offset;
    return {start, find_line_end(start)};
  }

  TopLines::Kind TopLines::classify(bool takes_declaration) {
    auto const whole = line();
    if (is_binary(whole.substr(0, max_line_bytes))) {
      throw Error(
          "{}: this is binary data, not CSV text; for UTF-16 without a byte-order mark, set the reader's encoding to "
          "UTF-16LE or UTF-16BE",
          where(here_));
    }
    if (whole.size() > max_line_bytes) throw Error("{}: {}", where(here_), line_too_long);
    if (here_.offset > max_preamble_bytes) throw Error("{}: no row within the first 16 MiB", where(here_));
    auto const content = trimmed(whole);
    if (content.starts_with('#') && !is_spreadsheet_error(content)) return Kind::comment;
    if (auto const separator = declared_separator(whole); separator && takes_declaration) {
      separators_ = {*separator};
      return Kind::filler;
    }
    bool const has_content = content.find_first_not_of(" \t\",;|\x1A") != std::string_view::npos ||
                             std::ranges::count(content, '"') % 2 != 0;
    return has_content ? Kind::content : Kind::filler;
  }

  Place TopLines::after(Place place, std::size_t bytes) const {
    auto const size = bytes + (text_.substr(place.offset + bytes).starts_with("\r\n") ? 2 : 1);
    return {.offset = place.offset + size, .line = place.line + count_line_ends(text_.substr(place.offset, size))};
  }

  std::string TopLines::where(Place place) const { return fmt::format("{}:{}", name_, place.line); }

  std::size_t count_numbers(Record const& record) {
    return static_cast<std::size_t>(
        std::ranges::count_if(record.cells, [](auto const& cell) { return is_number(trimmed(cell)); }));
  }

  Record const& likeliest(std::vector<Record> const& readings) {
    std::vector<std::tuple<bool, std::size_t, bool>> scores;
    for (auto const& record : readings) {
      auto const numbers = count_numbers(record);
      scores.emplace_back(numbers == record.filled(), numbers, record.filled() > 1);
    }
    auto const best = std::ranges::max_element(scores);
    auto const& as_numbers = readings[best - scores.begin()];
    if (2 * std::get<1>(*best) > as_numbers.filled()) return as_numbers;
    auto const comma = std::ranges::find(readings, ',', &Record::separator);
    auto const* widest = comma != readings.end() && comma->cells.size() == 1 ? &*comma : &readings.front();
    for (auto const& record : readings) {
      if (record.cells.size() <= widest->cells.size()) continue;
      // Blanks may pad any other separator, and commas may be decimal marks.
      bool const is_last_resort = record.separator == blanks || (record.separator == ',' && count_numbers(*widest) > 0);
      if (!is_last_resort || widest->cells.size() == 1) widest = &record;
    }
    return *widest;
  }
}  // namespace sluice::io
