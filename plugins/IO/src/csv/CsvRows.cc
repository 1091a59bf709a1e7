#include "plugins/IO/src/csv/CsvRows.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/HeaderByShape.h"
#include "plugins/IO/src/csv/Number.h"
#include "plugins/IO/src/csv/RowFault.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t block_bytes = std::size_t{256} << 10;

    using Number = decltype(TableCell::number);

    /// The forms that nearly all cells have, quickly. `text` is followed by a byte that is no digit.
    std::optional<Number> plain_number(std::string_view text) {
      if (text.empty() || (!is_digit(text.front()) && text.front() != '-')) return std::nullopt;
      auto const number = PlainNumber::scan(&text.front(), '.');
      if (number.end != text.data() + text.size()) return std::nullopt;
      if (std::uint64_t whole = 0; number.mark == Mark::none && number.convert(whole)) return whole;
      if (double real = 0; number.convert(real)) return real;
      return std::nullopt;
    }

    Number special_number(std::string_view text) {
      bool const negative = text.starts_with('-');
      auto const word = lower_case(text.substr(negative || text.starts_with('+') ? 1 : 0));
      if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
      if (word == "inf" || word == "infinity") return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
      return {};
    }

    /// A whole number without an exponent is never rounded: one that no type holds stays text.
    Number any_number(std::string_view text) {
      auto const real = parse_number<double>(text);
      if (real.fault == NumberFault::not_finite) return special_number(trimmed(text));
      if (real.fault != NumberFault::none) return {};
      if (text.find_first_of("eE") != std::string_view::npos || std::abs(real.value) < 0x1p53) return real.value;
      if (auto const whole = parse_number<std::int64_t>(text); whole.fault == NumberFault::none) return whole.value;
      if (auto const whole = parse_number<std::uint64_t>(text); whole.fault == NumberFault::none) return whole.value;
      bool const is_exact = real.mark != Mark::none || text.ends_with(fmt::format("{:.0f}", std::abs(real.value)));
      return is_exact ? Number(real.value) : Number();
    }
  }  // namespace

  CsvRows::CsvRows(std::string const& path)
      : file_(path),
        cutter_(
            file_, file_.name(),
            [this](std::string_view text, bool complete) { return find_header_by_shape(text, complete, file_.name()); },
            block_bytes) {
    next_block();
    if (!block_.layout) std::rethrow_exception(block_.error);
    line_ = block_.layout->data_line;
    std::set<std::string> seen;
    for (auto const& name : block_.layout->names) {
      if (name.empty()) continue;
      if (!seen.insert(name).second) throw Error("{}: duplicate column {}; rename one", file_.name(), excerpt(name));
      columns_.push_back(name);
    }
  }

  bool CsvRows::next_block() {
    if (block_.error) std::rethrow_exception(block_.error);
    if (block_.last) return false;
    auto block = cutter_.next();
    for (; !block; block = cutter_.next()) {
      if (!file_.wait(Deadline::max())) throw Error("interrupted while waiting for {}", file_.name());
    }
    block_ = std::move(*block);
    rest_ = block_.text;
    block_was_searched_ = false;
    return true;
  }

  TableRow const* CsvRows::next() {
    while (!rest_.empty() || next_block()) {
      if (rest_.empty()) continue;
      auto const* const remark_end = skip_remark();
      auto const* const end = remark_end ? remark_end : take_row();
      if (std::cmp_greater(end - rest_.data(), max_line_bytes)) reject_row();
      auto const passed = rest_.substr(0, skip_line_end(end, rest_.data() + rest_.size()) - rest_.data());
      line_ += count_line_ends(passed);
      rest_.remove_prefix(passed.size());
      if (!remark_end) return &row_;
    }
    return nullptr;
  }

  /// The end of the current line if it is no row, or else null.
  char const* CsvRows::skip_remark() const {
    auto const& layout = *block_.layout;
    if (is_digit(rest_.front())) return nullptr;
    if (auto const* const end = find_blank_row_end(&rest_.front(), layout.separator)) return end;
    auto const* const start = skip_padding(&rest_.front(), layout.separator);
    if (*start != '#' && *start != '`' && (*start != '"' || start[1] != '#')) return nullptr;
    std::string_view const line(start, find_line_end(start) + 1);
    auto const record = split_record(line, layout.separator);
    // A text that starts with # is written as it is, so a line that could be a row is one.
    bool const is_remark =
        *start == '#' ? is_blank(start[1]) || row_fault(record, layout) : is_disguised_remark(record);
    return is_remark ? &line.back() : nullptr;
  }

  /// Returns the end of the row.
  char const* CsvRows::take_row() {
    auto const& layout = *block_.layout;
    row_.line = line_;
    row_.cells.clear();
    unquoted_.clear();
    auto const* at = rest_.data();
    std::size_t place = 0;
    for (bool more = true; more; more = next_field(at, layout.separator), ++place) {
      auto const field = cut_field(at, rest_.data() + rest_.size(), layout.separator);
      bool const is_named = place < layout.names.size() && !layout.names[place].empty();
      // A first column without a name is pandas' index.
      if (field.fault != QuoteFault::none || (!is_named && place > 0 && !field.text.empty())) reject_row();
      if (is_named)
        row_.cells.push_back(read_cell(field.quoted ? unquoted_.emplace_back(cell_text(field)) : field.text));
    }
    if (row_.cells.size() < columns_.size()) reject_row();
    return at;
  }

  TableCell CsvRows::read_cell(std::string_view text) {
    if (auto const number = plain_number(text)) return {text, *number};
    if (text.find(',') != std::string_view::npos && mark_of(text) == Mark::ambiguous_comma && !has_decimal_commas()) {
      return {text, {}};
    }
    return {text, any_number(text)};
  }

  /// Whether the numbers around show that the comma of 1,234 sets off no thousands.
  bool CsvRows::has_decimal_commas() {
    auto const separator = block_.layout->separator;
    auto const* const end = block_.text.data() + block_.text.size();
    for (auto const* at = std::exchange(block_was_searched_, true) ? end : block_.text.data(); at != end;) {
      auto const mark = mark_of(cut_field(at, end, separator).text);
      saw_decimal_comma_ = saw_decimal_comma_ || mark == Mark::comma;
      saw_decimal_point_ = saw_decimal_point_ || mark == Mark::point || mark == Mark::ambiguous_point;
      if (!next_field(at, separator)) at = skip_line_end(at, end);
    }
    return saw_decimal_comma_ || (separator == ';' && !saw_decimal_point_);
  }

  void CsvRows::reject_row() const {
    auto const fault = row_fault(split_record(rest_, block_.layout->separator), *block_.layout);
    throw Error("{}:{}: {}", file_.name(), line_, fault.value_or("a value stands in a column without a name"));
  }
}  // namespace sluice::io
