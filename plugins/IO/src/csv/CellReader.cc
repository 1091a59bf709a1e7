#include "plugins/IO/src/csv/CellReader.h"

#include <string>

namespace sluice::io {
  bool CellReader::take(char const*& at, std::string_view& value) {
    auto const field = cut(at);
    value = field.quoted ? block_->keep(cell_text(field)) : block_->keep(field.text);
    return field.fault == QuoteFault::none;
  }

  void CellReader::normalise_mark(std::string_view& cell) {
    auto const comma = cell.find(',');
    if (comma == std::string_view::npos) return;
    auto const mark = mark_of(cell);
    bool const row_has_points = (row_marks_ & (bit(Mark::point) | bit(Mark::ambiguous_point))) != 0;
    bool const row_has_commas = (row_marks_ & (bit(Mark::comma) | bit(Mark::ambiguous_comma))) != 0;
    bool const is_decimal = row_has_commas || (!row_has_points && (separator_ == ';' || mark == Mark::comma));
    if (mark == Mark::none || !is_decimal) return;
    std::string text(cell);
    text[comma] = '.';
    cell = block_->keep(text);
  }

  void CellReader::note_mark_use(Mark mark, std::string_view number) {
    block_marks_ |= bit(mark);
    block_->mark_uses.push_back({.mark = mark, .text = std::string(number), .line = line_});
  }
}  // namespace sluice::io
