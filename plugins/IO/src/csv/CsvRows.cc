#include "plugins/IO/src/csv/CsvRows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/CsvFormat.h"
#include "plugins/IO/src/csv/Number.h"

namespace sluice::io {
  namespace {
    using Number = decltype(TableCell::number);

    /// The forms that nearly all cells have, quickly. `text` holds or is followed by a byte that is no digit.
    std::optional<Number> plain_number(std::string_view text) {
      if (text.empty() || (!is_digit(text.front()) && text.front() != '-')) return std::nullopt;
      auto const number = PlainNumber::scan(&text.front(), '.');
      if (number.end != text.data() + text.size()) return std::nullopt;
      if (std::uint64_t whole = 0; number.mark == Mark::none && number.convert(whole)) return whole;
      if (double real = 0; number.convert(real)) return real;
      return std::nullopt;
    }

    /// A whole number without an exponent is never rounded: one that no type holds stays text.
    Number any_number(std::string_view text) {
      auto const real = parse_number<double>(text);
      if (real.fault != NumberFault::none) return {};
      if (!std::isfinite(real.value)) return real.value;
      if (text.find_first_of("eE") != std::string_view::npos || std::abs(real.value) < 0x1p53) return real.value;
      if (auto const whole = parse_number<std::int64_t>(text); whole.fault == NumberFault::none) return whole.value;
      if (auto const whole = parse_number<std::uint64_t>(text); whole.fault == NumberFault::none) return whole.value;
      bool const is_exact = real.mark != Mark::none || text.ends_with(fmt::format("{:.0f}", std::abs(real.value)));
      return is_exact ? Number(real.value) : Number();
    }
  }  // namespace

  CsvRows::CsvRows(std::string const& path) : table_(path, {}), block_(table_.next()()) {
    for (std::size_t field = table_.starts_with_plain_index() ? 1 : 0; field < table_.names().size(); ++field) {
      if (table_.names()[field].empty()) continue;
      columns_.emplace_back(without_guard(table_.names()[field]));
      fields_.push_back(field);
    }
  }

  TableRow const* CsvRows::next() {
    while (block_ && next_row_ == block_->rows) {
      table_.leave(*std::exchange(block_, nullptr));
      if (auto const parse = table_.next()) block_ = parse();
      next_row_ = 0;
      block_was_searched_ = false;
    }
    if (!block_) return nullptr;
    row_.line = table_.line_of(*block_, next_row_);
    row_.cells.clear();
    for (auto const field : fields_) row_.cells.push_back(read_cell(TextTable::cells(*block_, field)[next_row_]));
    ++next_row_;
    return &row_;
  }

  TableCell CsvRows::read_cell(std::string_view text) {
    if (auto const number = plain_number(text)) return {text, *number};
    if (text.find(',') != std::string_view::npos && mark_of(text) == Mark::ambiguous_comma && !has_decimal_commas()) {
      return {text, {}};
    }
    return {without_guard(text), any_number(text)};
  }

  /// Whether the numbers around show that the comma of 1,234 sets off no thousands.
  bool CsvRows::has_decimal_commas() {
    if (!std::exchange(block_was_searched_, true)) {
      for (auto const field : fields_) {
        for (auto const cell : TextTable::cells(*block_, field)) {
          auto const mark = mark_of(cell);
          saw_decimal_comma_ = saw_decimal_comma_ || mark == Mark::comma;
          saw_decimal_point_ = saw_decimal_point_ || mark == Mark::point || mark == Mark::ambiguous_point;
        }
      }
    }
    return saw_decimal_comma_ || (table_.layout().separator == ';' && !saw_decimal_point_);
  }
}  // namespace sluice::io
