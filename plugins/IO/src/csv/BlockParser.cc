#include "plugins/IO/src/csv/BlockParser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "plugins/IO/src/csv/CellReader.h"
#include "plugins/IO/src/csv/FieldSteps.h"
#include "plugins/IO/src/csv/PlainRows.h"
#include "plugins/IO/src/csv/RowFault.h"

namespace sluice::io {
  namespace {
    /// After so many rows in a row that are not plain, the rest of a block is not expected to be.
    constexpr int most_plain_misses = 8;
    /// Plain rows are looked for in so few bytes at first, since the first decimal marks have yet to be noted.
    constexpr std::size_t first_plain_bytes = 256;

    /// Parses each row in one pass. Only a row that fails is split again, to say what is wrong with it.
    class BlockParser {
     public:
      BlockParser(std::string_view text, Schema const& schema, Block& block)
          : start_(text.data()),
            end_(text.data() + text.size()),
            layout_(block.layout.get()),
            block_(&block),
            separator_(layout_->separator),
            cells_(end_, separator_, block),
            // A row has a byte for each field, which bounds the memory for a stretch of blank lines.
            steps_(
                plan_steps(block, schema, std::min(count_line_ends(text), text.size() / layout_->named_fields() + 1))),
            plain_(steps_, separator_, text) {
        if (layout_->is_all_text)
          row_lines_ = reinterpret_cast<std::uint64_t*>(const_cast<char*>(block.columns.back()));
      }

      void parse() {
        int misses = 0;
        for (auto const* at = start_; at != end_ && !block_->bad_line; ++line_) {
          auto const* const row = misses < most_plain_misses ? take_plain_rows(at) : at;
          misses = row == at ? misses + 1 : 0;
          at = may_start_remark(*row, separator_) ? skip_remark(row) : nullptr;
          if (at == nullptr) at = take_row(row);
          if (at == nullptr) at = reject(row);
          at = skip_line_end(at, end_);
        }
        block_->rows = rows_;
        block_->lines = line_;
      }

     private:
      /// Returns the start of the first row that is not plain. The last row of a block never is.
      char const* take_plain_rows(char const* at) {
        auto const least_bytes = std::min(first_plain_bytes + 32 * steps_.size(), PlainRows::most_bytes);
        for (auto bytes = least_bytes;; bytes = std::min(4 * bytes, PlainRows::most_bytes)) {
          auto const rows = plain_.read(at, bytes, rows_, known_marks());
          if (rows == 0) return at;
          for (std::size_t row = 0; row < rows; ++row, ++line_) {
            if ((plain_.cells_left(row) != 0 || row == 0) && !take_cells_left(row)) return plain_.start_of(row);
            count_row();
          }
          at = plain_.start_of(rows);
        }
      }

      plain::KnownMarks known_marks() const {
        bool const has_commas = cells_.has_met(Mark::comma) || cells_.has_met(Mark::ambiguous_comma);
        if (has_commas) return {',', cells_.has_met(Mark::ambiguous_comma), cells_.has_met(Mark::comma)};
        return {'.', cells_.has_met(Mark::ambiguous_point), cells_.has_met(Mark::point)};
      }

      /// False if the row is not plain after all.
      bool take_cells_left(std::size_t row) {
        cells_.start_row(line_);
        for (std::size_t field = 0; field < steps_.size(); ++field) {
          if (!plain_.is_left(row, field)) continue;
          auto const cell = plain_.cell(row, field);
          auto const* const start = std::to_address(cell.begin());
          if (take_field(steps_[field], start) != start + cell.size()) return false;
        }
        note_key(key_);
        return true;
      }

      /// Returns the end of the line if it is a comment or holds only separators, or else null.
      char const* skip_remark(char const* line) {
        auto const* end = find_blank_row_end(line, separator_);
        auto const* const first = skip_padding(line, separator_);
        if (*first == '#') {
          end = find_line_end(line);
          std::string_view const whole(first, end + 1);
          if (is_row_despite_hash(whole, *layout_, steps_)) return nullptr;
          if (auto fault = comment_fault(whole, *layout_, !steps_.front().takes_numbers())) fail(std::move(*fault));
        } else if (steps_.size() > 1 && *first == '"' && first[1] == '#') {
          // Columns of text would take it for a row.
          auto const* const line_end = find_line_end(line);
          if (is_disguised_remark(split_record({line, line_end + 1}, separator_))) end = line_end;
        }
        if (end != nullptr && std::cmp_greater(end - line, max_line_bytes)) fail(std::string(line_too_long));
        return end;
      }

      /// Returns the end of the row, or null if it is faulty.
      char const* take_row(char const* row) {
        cells_.start_row(line_);
        auto const* at = row;
        bool more = true;
        for (auto const& step : steps_) {
          at = more ? take_field(step, at) : nullptr;
          if (at == nullptr) return nullptr;
          more = next_field(at, separator_);
        }
        if (more) at = skip_unnamed_fields(at);
        if (at == nullptr || std::cmp_greater(at - row, max_line_bytes)) return nullptr;
        note_key(key_);
        count_row();
        if (cells_.row_has_quotes()) line_ += count_line_ends({row, at});
        return at;
      }

      void count_row() {
        if (row_lines_ != nullptr) row_lines_[rows_] = line_;
        ++rows_;
      }

      /// The general reader. Returns the end of the field, or null if it is faulty.
      char const* take_field(FieldStep const& step, char const* start) {
        cells_.read_empty_as(step.null);
        auto const* end = start;
        auto const take = [&]<class T>(std::type_identity<T>) {
          return cells_.take(end, reinterpret_cast<T*>(step.cells)[rows_]);
        };
        if (step.cells != nullptr && !visit_type(step.type, take)) return nullptr;
        if (step.key != nullptr) {
          end = start;
          if (!(step.key_may_be_text ? cells_.take_whole_or_zero(end, key_.*step.key)
                                     : cells_.take(end, key_.*step.key))) {
            return nullptr;
          }
        } else if (step.cells == nullptr) {
          if (cells_.cut(end).fault != QuoteFault::none) return nullptr;
        } else if (step.is_unnamed) {
          auto const text = reinterpret_cast<std::string_view*>(step.cells)[rows_];
          has_stray_value_ = !(&step == steps_.data() ? is_row_number(text) : text.empty());
          if (has_stray_value_) return nullptr;
        } else if (step.is_untyped &&
                   is_long_whole_number({start, end}, reinterpret_cast<double*>(step.cells)[rows_])) {
          too_long_field_ = &step - steps_.data();  // It looks like a 64-bit identifier.
          return nullptr;
        }
        return step.compared_cells == nullptr || take_compared(step, start, end) ? end : nullptr;
      }

      bool take_compared(FieldStep const& step, char const* start, char const* end) {
        auto& value = step.compared_cells[rows_];
        if (step.type == ColumnType::float64) {
          value = reinterpret_cast<double*>(step.cells)[rows_];
        } else if (auto const* at = start; !cells_.take(at, value)) {
          return false;
        }
        if (!is_long_whole_number({start, end}, value)) return true;
        // One that lies just beyond 64 bits stays at the nearest float64.
        auto const round_down = [&](auto whole) {
          if (cells_.take(start, whole)) value = compared_value(whole, CutPrecision::float64);
        };
        value < 0 ? round_down(std::int64_t{}) : round_down(std::uint64_t{});
        return true;
      }

      /// Fields past the named ones may hold something only in a row no wider than the header.
      char const* skip_unnamed_fields(char const* at) {
        auto count = steps_.size();
        bool filled = false;
        for (bool more = true; more; more = next_field(at, separator_), ++count) {
          auto const field = cells_.cut(at);
          if (field.fault != QuoteFault::none) return nullptr;
          filled = filled || !field.text.empty();
        }
        has_stray_value_ = filled && layout_->keeps_all;
        return !filled || (count <= layout_->names.size() && !has_stray_value_) ? at : nullptr;
      }

      void note_key(EventKey const& key) {
        if (block_->groups.empty() || block_->groups.back().key != key) {
          block_->groups.push_back({.key = key, .first_row = rows_, .line = line_});
        }
      }

      /// Says what is wrong with the row, unless it is a remark after all. Returns its end.
      char const* reject(char const* row) {
        auto const record = split_record({row, end_}, separator_);
        if (!is_disguised_remark(record)) {
          auto const fault = row_fault(record, *layout_);
          fail(fault ? *fault : cell_fault(row, record));
          // A bad row that clearly starts another event leaves the event before it whole.
          if (auto const key = key_of_faulty_row(record, *layout_)) note_key(*key);
        }
        line_ += count_line_ends({row, record.bytes});
        return row + record.bytes;
      }

      std::string cell_fault(char const* at, Record const& record) const {
        if (has_stray_value_)
          return "a value stands in a column without a name; name it in the header, or list the writer's columns";
        if (too_long_field_) {
          return fmt::format(
              "column {}: {} has too many digits for float64; give it a type, such as int64, in the reader's columns",
              excerpt(trimmed(layout_->names[*too_long_field_])), excerpt(record.cells[*too_long_field_]));
        }
        std::size_t field = 0;
        for (; at < cells_.failure().field; ++field) {
          cut_field(at, end_, separator_);
          next_field(at, separator_);
        }
        auto const& step = steps_[field];
        auto const type = step.type == ColumnType::text ? ColumnType::uint64 : step.type;  // as text, only a key fails
        bool const is_null = step.null != nullptr && trimmed(record.cells[field]).empty();
        return fmt::format("column {}: {}{}", excerpt(trimmed(layout_->names[field])),
                           is_null ? "the value for an empty cell: " : "",
                           describe(cells_.failure().fault, is_null ? *step.null : record.cells[field], name_of(type)));
      }

      void fail(std::string cause) { block_->bad_line = {.cause = std::move(cause), .line = line_}; }

      char const* start_;
      char const* end_;
      Layout const* layout_;
      Block* block_;
      char separator_;
      CellReader cells_;
      std::vector<FieldStep> steps_;
      PlainRows plain_;
      std::uint64_t* row_lines_ = nullptr;
      std::optional<std::size_t> too_long_field_;
      bool has_stray_value_ = false;
      std::size_t rows_ = 0;
      std::size_t line_ = 0;
      EventKey key_;
    };

    void parse_rows(TextBlock const& text, Schema const& schema, Block& block) {
      BlockParser(text.text, schema, block).parse();
      for (std::size_t column = 0; column < schema.size(); ++column) {
        if (block.layout->fields[column] || block.layout->is_all_text) continue;
        block.fill_with_fallback(const_cast<char*>(block.columns[column]), schema[column]);
      }
      if (std::ranges::count(schema, ColumnType::text, &Column::type) > 0) block.lenders.push_back(text.storage);
    }
  }  // namespace

  std::shared_ptr<Block const> parse_block(TextBlock const& text, Schema const& schema) {
    auto block = std::make_shared<Block>();
    block->layout = text.layout;
    block->error = text.error;
    block->share_read = text.share_read;
    block->last = text.last;
    if (text.text.empty()) return block;
    Schema all_text;
    if (text.layout->is_all_text) {
      all_text.assign(text.layout->names.size(), {"", ColumnType::text, {}});
      all_text.push_back({"", ColumnType::uint64, {}});
    }
    parse_rows(text, all_text.empty() ? schema : all_text, *block);
    return block;
  }
}  // namespace sluice::io
