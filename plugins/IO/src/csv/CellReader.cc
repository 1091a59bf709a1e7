#include "plugins/IO/src/csv/CellReader.h"

#include <string>

namespace sluice::io {
  bool CellReader::take(char const*& at, std::string_view& value) {
    auto const field = cut(at);
    bool const is_escaped = field.quoted && field.text.find_first_of("\"\r") != std::string_view::npos;
    value = is_escaped ? block_->keep(cell_text(field)) : field.text;
    return field.fault == QuoteFault::none;
  }

  bool CellReader::take_whole_or_zero(char const*& at, std::uint64_t& value) {
    auto const field = cut(at);
    value = whole_or_zero(field.text);
    return field.fault == QuoteFault::none;
  }

  void CellReader::note_mark_use(Mark mark, std::string_view number) {
    block_marks_ |= bit(mark);
    block_->mark_uses.push_back({.mark = mark, .text = std::string(number), .line = line_});
  }
}  // namespace sluice::io
