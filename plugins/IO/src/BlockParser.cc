#include "plugins/IO/src/BlockParser.h"

#include <fmt/format.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "HeterogeneousCore/Table/interface/ColumnType.h"
#include "plugins/IO/src/Record.h"
#include "plugins/IO/src/RowFault.h"

namespace sluice::io {
  namespace {
    constexpr char end_of_file_mark = '\x1A';

    constexpr unsigned bit(Mark mark) { return 1U << static_cast<unsigned>(mark); }
    constexpr unsigned point_marks = bit(Mark::point) | bit(Mark::ambiguous_point);
    constexpr unsigned comma_marks = bit(Mark::comma) | bit(Mark::ambiguous_comma);

    /// What to do with one field of each row.
    struct Step {
      enum class Action : std::uint8_t { skip, float32, int32, event, other };

      Action action = Action::skip;
      ColumnType type = ColumnType::text;
      void* cells = nullptr;
    };

    /// Parses each row in one pass. Only a row that fails is split again, to say what is wrong with it.
    class BlockParser {
     public:
      BlockParser(std::string_view text, Schema const& schema, Block& block)
          : start_(text.data()),
            end_(text.data() + text.size()),
            schema_(&schema),
            layout_(block.layout.get()),
            block_(&block),
            separator_(layout_->separator),
            other_mark_(separator_ == ',' ? '.' : ','),
            steps_(layout_->named_fields()) {
        // A row has a byte for each field, which bounds the memory for a stretch of blank lines.
        auto const capacity = std::min(count_line_ends(text), (text.size() / steps_.size()) + 1);
        for (std::size_t column = 0; column < schema.size(); ++column) {
          block.columns.emplace_back(capacity * size_of(schema[column].type));
          plan(column);
        }
        if (auto const field = layout_->event_field) steps_[*field].action = Step::Action::event;
      }

      void parse() {
        for (auto const* at = start_; at != end_ && !block_->bad_line; ++line_) {
          auto const* const row = at;
          bool const starts_like_a_number = *at >= '-' && *at <= '9';
          if ((starts_like_a_number || !skip_remark(at)) && !take_row(at)) at = reject(row);
          line_ += std::exchange(quoted_line_ends_, 0);
          at = skip_line_end(at, end_);
        }
        block_->rows = rows_;
        block_->lines = line_;
        fill_absent_columns();
      }

     private:
      void plan(std::size_t column) {
        auto const field = layout_->fields[column];
        if (!field) return;
        auto& step = steps_[*field];
        step = {
            .action = Step::Action::other, .type = (*schema_)[column].type, .cells = block_->columns[column].data()};
        if (step.type == ColumnType::float32) {
          step.action = Step::Action::float32;
        } else if (step.type == ColumnType::int32) {
          step.action = Step::Action::int32;
        } else if (step.type == ColumnType::text) {
          text_columns_.push_back(static_cast<std::string_view*>(step.cells));
        }
      }

      /// Moves to the end of the line at `at` if that is a comment, or holds only separators.
      bool skip_remark(char const*& at) {
        auto const* end = at;
        if (is_comment(at, separator_)) {
          end = find_line_end(at);
          check_comment({skip_padding(at, separator_), end});
        }
        while (is_blank(*end) || *end == separator_ || *end == end_of_file_mark || (*end == '"' && end[1] == '"')) {
          end += *end == '"' ? 2 : 1;
        }
        if (!is_line_end(*end)) return false;
        if (std::cmp_greater(end - at, max_line_bytes)) fail(std::string(line_too_long));
        at = end;
        return true;
      }

      /// Refuses to drop as a comment what may be a row.
      void check_comment(std::string_view line) {
        auto const record = split_record({line.data(), line.size() + 1}, separator_);
        auto const& first = record.cells.front();
        auto const& name = layout_->names.front();
        bool const holds_text =
            steps_.front().action != Step::Action::event && steps_.front().type == ColumnType::text && !name.empty();
        if (is_spreadsheet_error(line) && record.cells.size() >= steps_.size()) {
          fail(fmt::format("column {}: {} is a spreadsheet's error, not a value", excerpt(name), excerpt(first)));
        } else if (holds_text && first.size() > 1 && !is_blank(first[1]) && !row_fault(record, *layout_) &&
                   std::ranges::any_of(record.cells, is_number)) {
          fail(fmt::format("{} may start a comment or a row; put a space after #, or quote the cell", excerpt(first)));
        }
      }

      bool take_row(char const*& row) {
        auto const* at = row;
        row_marks_ = 0;
        bool more = true;
        for (auto const& step : steps_) {
          if (!more || !take_field(step, at)) return false;
          more = next_field(at, separator_);
        }
        if ((more && !skip_unnamed_fields(at)) || std::cmp_greater(at - row, max_line_bytes)) return false;
        for (auto* const cells : text_columns_) normalise_mark(cells[rows_]);
        note_event(event_);
        ++rows_;
        row = at;
        return true;
      }

      [[gnu::always_inline]] bool take_field(Step const& step, char const*& at) {
        switch (step.action) {
          case Step::Action::float32:
            return take(at, static_cast<float*>(step.cells)[rows_]);
          case Step::Action::int32:
            return take(at, static_cast<std::int32_t*>(step.cells)[rows_]);
          case Step::Action::event:
            return (step.cells == nullptr || copy_cell(step, at)) && take(at, event_);
          case Step::Action::skip:
            return cut(at).fault == QuoteFault::none;
          default:
            return take_cell(step, at);
        }
      }

      /// Takes a cell that will be read once more.
      bool copy_cell(Step const& step, char const* at) {
        auto const line_ends = quoted_line_ends_;
        bool const taken = take_cell(step, at);
        quoted_line_ends_ = line_ends;
        return taken;
      }

      [[gnu::noinline]] bool take_cell(Step const& step, char const*& at) {
        return visit_type(step.type,
                          [&]<class T>(std::type_identity<T>) { return take(at, static_cast<T*>(step.cells)[rows_]); });
      }

      template <class T>
      [[gnu::always_inline]] bool take(char const*& at, T& value) {
        auto const number = PlainNumber::scan(at, other_mark_);
        if (number.end != nullptr && ends_field(*number.end, separator_) && number.convert(value)) {
          note_mark(number.mark, {at, number.end});
          at = number.end;
          return true;
        }
        auto const* const end = take_any_number(at, value);
        at = end;
        return end != nullptr;
      }

      /// Returns the end of the field, or null if it is no such number.
      template <class T>
      [[gnu::noinline]] char const* take_any_number(char const* at, T& value) {
        auto const field = cut(at);
        auto const parsed = parse_number<T>(field.text);
        if (field.fault != QuoteFault::none || parsed.fault != NumberFault::none) {
          number_fault_ = parsed.fault;
          faulty_field_end_ = at;
          return nullptr;
        }
        note_mark(parsed.mark, field.text);
        value = parsed.value;
        return at;
      }

      bool take(char const*& at, std::string_view& value) {
        auto const field = cut(at);
        value = field.quoted ? keep(cell_text(field)) : keep(field.text);
        return field.fault == QuoteFault::none;
      }

      Field cut(char const*& at) {
        auto const field = cut_field(at, end_, separator_);
        if (field.quoted) quoted_line_ends_ += count_line_ends(field.text);
        return field;
      }

      /// Fields past the named ones may hold something only in a row as wide as the header.
      bool skip_unnamed_fields(char const*& at) {
        auto count = steps_.size();
        bool filled = false;
        for (bool more = true; more; more = next_field(at, separator_), ++count) {
          auto const field = cut(at);
          if (field.fault != QuoteFault::none) return false;
          filled = filled || !field.text.empty();
        }
        return !filled || count <= layout_->names.size();
      }

      std::string_view keep(std::string_view text) {
        auto* const kept = static_cast<char*>(block_->characters.allocate(text.size() + 1, 1));
        return {kept, text.copy(kept, text.size())};
      }

      /// Gives a number that passes through as text a decimal point, unless its comma may mean something else.
      void normalise_mark(std::string_view& cell) {
        auto const comma = cell.find(',');
        if (comma == std::string_view::npos) return;
        auto const mark = mark_of(cell);
        bool const commas_likely = (row_marks_ & point_marks) == 0 && (separator_ == ';' || mark == Mark::comma);
        if (mark != Mark::none && (commas_likely || (row_marks_ & comma_marks) != 0)) {
          std::string text(cell);
          text[comma] = '.';
          cell = keep(text);
        }
      }

      void note_mark(Mark mark, std::string_view number) {
        row_marks_ |= bit(mark);
        if ((bit(mark) & ~block_marks_) != 0) [[unlikely]] {
          note_sighting(mark, number);
        }
      }

      [[gnu::noinline]] void note_sighting(Mark mark, std::string_view number) {
        block_marks_ |= bit(mark);
        block_->sightings.push_back({.mark = mark, .text = std::string(number), .line = line_});
      }

      void note_event(std::uint64_t event) {
        if (block_->runs.empty() || block_->runs.back().event != event) {
          block_->runs.push_back({.event = event, .first_row = rows_, .line = line_});
        }
      }

      /// Says what is wrong with the row at `row`, unless it is a remark after all. Returns the row's end.
      [[gnu::noinline]] char const* reject(char const* row) {
        auto const record = split_record({row, end_}, separator_);
        quoted_line_ends_ = count_line_ends({row, record.bytes});
        if (!is_disguised_remark(record)) {
          auto const fault = row_fault(record, *layout_);
          fail(fault ? *fault : cell_fault(row, record));
          close_event_before(record);
        }
        return row + record.bytes;
      }

      std::string cell_fault(char const* at, Record const& record) const {
        std::size_t field = 0;
        for (cut_field(at, end_, separator_); at < faulty_field_end_; cut_field(at, end_, separator_), ++field) {
          next_field(at, separator_);
        }
        auto const type = field == layout_->event_field ? ColumnType::uint64 : steps_[field].type;
        return fmt::format("column {}: {}", excerpt(trimmed(layout_->names[field])),
                           describe(number_fault_, record.cells[field], name_of(type)));
      }

      /// A bad row that clearly starts another event leaves the event before it whole.
      void close_event_before(Record const& record) {
        auto const field = layout_->event_field;
        // The last cell of a short row may have been cut short itself.
        if (field && (*field + 1 < record.cells.size() || record.cells.size() == steps_.size())) {
          if (auto const event = parse_number<std::uint64_t>(record.cells[*field]); event.fault == NumberFault::none) {
            note_event(event.value);
          }
        }
      }

      void fail(std::string cause) { block_->bad_line = {.cause = std::move(cause), .line = line_}; }

      void fill_absent_columns() {
        for (std::size_t column = 0; column < schema_->size(); ++column) {
          auto const& fallback = (*schema_)[column].fallback;
          if (layout_->fields[column] || !fallback) continue;
          visit_type((*schema_)[column].type, [&]<class T>(std::type_identity<T>) {
            auto* const cells = static_cast<T*>(static_cast<void*>(block_->columns[column].data()));
            if constexpr (std::is_same_v<T, std::string_view>) {
              std::fill_n(cells, rows_, keep(fmt::format("{}", *fallback)));
            } else {
              std::fill_n(cells, rows_, static_cast<T>(*fallback));
            }
          });
        }
      }

      char const* start_;
      char const* end_;
      Schema const* schema_;
      Layout const* layout_;
      Block* block_;
      char separator_;
      char other_mark_;
      std::vector<Step> steps_;
      std::vector<std::string_view*> text_columns_;
      std::size_t rows_ = 0;
      std::size_t line_ = 0;
      std::size_t quoted_line_ends_ = 0;
      std::uint64_t event_ = 0;
      unsigned row_marks_ = 0;
      unsigned block_marks_ = bit(Mark::none);
      NumberFault number_fault_ = NumberFault::none;
      char const* faulty_field_end_ = nullptr;
    };
  }  // namespace

  std::shared_ptr<Block const> parse_block(TextBlock const& text, Schema const& schema) {
    auto block = std::make_shared<Block>();
    block->layout = text.layout;
    block->error = text.error;
    block->share_read = text.share_read;
    block->last = text.last;
    if (!text.text.empty()) BlockParser(text.text, schema, *block).parse();
    return block;
  }
}  // namespace sluice::io
