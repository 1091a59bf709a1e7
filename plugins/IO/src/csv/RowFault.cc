#include "plugins/IO/src/csv/RowFault.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  namespace {
    std::string ragged(Record const& record, Layout const& layout) {
      auto const expected = layout.named_fields();
      auto const found = record.cells.size() < expected ? record.cells.size() : record.filled();
      auto const count = fmt::format("ragged row: it has {} field{}", found, found == 1 ? "" : "s");
      if (layout.has_header) return fmt::format("{}, but the header has {}", count, expected);
      return fmt::format("{}, but {} are expected without a header ({}); mend the row, or add a header line", count,
                         expected, fmt::join(layout.names, ","));
    }
  }  // namespace

  std::optional<std::string> row_fault(Record const& record, Layout const& layout) {
    if (record.bytes > max_line_bytes) {
      auto const spans_lines = [](auto const& cell) { return cell.find('\n') < max_line_bytes; };
      return std::string(std::ranges::any_of(record.cells, spans_lines)
                             ? "a quote is opened and not closed within 1 MiB, the limit for a CSV line"
                             : line_too_long);
    }
    if (record.fault == QuoteFault::unclosed) return "a quote is opened and never closed";
    if (record.fault == QuoteFault::text_after_quote) {
      return "text follows a closing quote; a quote inside a quoted field is written twice";
    }
    if (std::ranges::any_of(record.cells, [](auto const& cell) { return cell.find('\0') != std::string::npos; })) {
      return "this is binary data, not CSV text";
    }
    auto const named = layout.named_fields();
    if (record.cells.size() < named || (record.cells.size() > layout.names.size() && record.filled() > named)) {
      return ragged(record, layout);
    }
    auto const same_name = [](auto const& cell, auto const& name) { return trimmed(cell) == trimmed(name); };
    if (layout.has_header && std::ranges::equal(record.cells, layout.names, same_name)) {
      return "the header is repeated; give joined files as separate inputs";
    }
    return std::nullopt;
  }

  bool is_row_despite_hash(std::string_view line, Layout const& layout, std::span<FieldStep const> steps) {
    if (steps.front().cells == nullptr || steps.front().takes_numbers() || is_blank(line[1])) return false;
    auto const record = split_record(line, layout.separator);
    if (row_fault(record, layout) || (record.cells.front() == "#" && record.filled() == 1)) return false;
    // Words in all the places of numbers make it a comment, such as a line of units.
    bool has_words = false;
    for (std::size_t field = 0; field < steps.size(); ++field) {
      if (!steps[field].takes_numbers()) continue;
      if (parse_number<double>(record.cells[field]).fault != NumberFault::not_a_number) return true;
      has_words = true;
    }
    return !has_words;
  }

  std::optional<std::string> comment_fault(std::string_view line, Layout const& layout, bool rows_start_with_text) {
    auto const record = split_record(line, layout.separator);
    auto const& first = record.cells.front();
    auto const& name = layout.names.front();
    if (is_spreadsheet_error(line) && record.cells.size() >= layout.named_fields()) {
      return fmt::format("column {}: {} is a spreadsheet's error, not a value", excerpt(name), excerpt(first));
    }
    bool const passes_for_a_cell = rows_start_with_text && !name.empty() && first.size() > 1 && !is_blank(first[1]);
    if (passes_for_a_cell && !row_fault(record, layout) && std::ranges::any_of(record.cells, is_number)) {
      return fmt::format("{} may start a comment or a row; put a space after #, or quote the cell", excerpt(first));
    }
    return std::nullopt;
  }

  std::optional<EventKey> key_of_faulty_row(Record const& record, Layout const& layout) {
    auto const read = [&](std::optional<std::size_t> field, std::uint64_t& part) {
      if (!field) return true;
      // The last cell of a short row may have been cut short itself.
      if (*field + 1 >= record.cells.size() && record.cells.size() != layout.named_fields()) return false;
      auto const parsed = parse_number<std::uint64_t>(record.cells[*field]);
      part = parsed.value;
      return parsed.fault == NumberFault::none;
    };
    EventKey key;
    bool const known = layout.has_keys() && read(layout.run_field, key.run) && read(layout.event_field, key.event);
    // A row that has lost these may belong to the event before it.
    auto const read_or_zero = [&](std::optional<std::size_t> field, std::uint64_t& part) {
      if (field && record.cells.size() != layout.named_fields()) return false;
      if (field) part = whole_or_zero(record.cells[*field]);
      return true;
    };
    return known && read_or_zero(layout.file_field, key.file) && read_or_zero(layout.block_field, key.block)
               ? std::optional(key)
               : std::nullopt;
  }

  bool is_disguised_remark(Record const& record) {
    auto const& first = record.cells.front();
    return record.fault == QuoteFault::none && record.bytes <= max_line_bytes && record.filled() == 1 &&
           (first.starts_with("# ") || first == "```");
  }
}  // namespace sluice::io
