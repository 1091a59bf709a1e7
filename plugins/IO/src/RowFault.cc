#include "plugins/IO/src/RowFault.h"

#include <fmt/format.h>

#include <algorithm>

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

  bool is_disguised_remark(Record const& record) {
    auto const& first = record.cells.front();
    return record.fault == QuoteFault::none && record.bytes <= max_line_bytes && record.filled() == 1 &&
           (first.starts_with("# ") || first == "```");
  }
}  // namespace sluice::io
