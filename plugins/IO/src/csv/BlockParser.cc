#include "plugins/IO/src/csv/BlockParser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "plugins/IO/src/csv/CellReader.h"
#include "plugins/IO/src/csv/RowFault.h"

namespace sluice::io {
  namespace {
    /// What to do with one field of each row. The commonest types have actions of their own, which are inlined.
    struct Step {
      enum class Action : std::uint8_t { skip, float32, int32, event, run, untyped, compared, other };

      Action action = Action::skip;
      ColumnType type = ColumnType::text;
      void* cells = nullptr;
      Action first_action = Action::skip;  ///< What `compared` does before it reads the field again into these:
      double* compared_cells = nullptr;
    };

    /// Whether the text is a whole number that may have lost digits as that float64.
    bool is_long_whole_number(std::string_view text, double value) {
      return std::abs(value) >= 0x1p53 && std::abs(value) <= 0x1p64 &&
             text.find_first_of(".,eE") == std::string_view::npos;
    }

    Step step_into(void* cells, ColumnType type) {
      if (type == ColumnType::float32) return {Step::Action::float32, type, cells};
      return {type == ColumnType::int32 ? Step::Action::int32 : Step::Action::other, type, cells};
    }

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
            steps_(layout_->named_fields()) {
        // A row has a byte for each field, which bounds the memory for a stretch of blank lines.
        auto const capacity = std::min(count_line_ends(text), text.size() / steps_.size() + 1);
        for (std::size_t column = 0; column < schema.size(); ++column) {
          auto const type = schema[column].type;
          void* const cells = block.allocate(capacity * size_of(type));
          block.columns.push_back(static_cast<char*>(cells));
          auto const field = layout_->fields[column];
          if (field && ComparedColumn::named(schema[column].name)) {
            // Text is no float32, so both precisions have the same cells.
            auto*& shared = steps_[*field].compared_cells;
            if (shared == nullptr) shared = static_cast<double*>(cells);
            block.columns.back() = reinterpret_cast<char*>(shared);
            continue;
          }
          if (field) steps_[*field] = step_into(cells, type);
          if (field && type == ColumnType::text) text_columns_.push_back(static_cast<std::string_view*>(cells));
        }
        for (auto const field : layout_->untyped_fields) steps_[field].action = Step::Action::untyped;
        if (auto const field = layout_->event_field) steps_[*field].action = Step::Action::event;
        if (auto const field = layout_->run_field) steps_[*field].action = Step::Action::run;
        for (auto& step : steps_) {
          if (step.compared_cells != nullptr) step.first_action = std::exchange(step.action, Step::Action::compared);
        }
      }

      void parse() {
        for (auto const* at = start_; at != end_ && !block_->bad_line; ++line_) {
          auto const* const row = at;
          bool const starts_like_a_number = *row >= '-' && *row <= '9';
          at = starts_like_a_number ? nullptr : skip_remark(row);
          if (at == nullptr) at = take_row(row);
          if (at == nullptr) at = reject(row);
          at = skip_line_end(at, end_);
        }
        block_->rows = rows_;
        block_->lines = line_;
      }

     private:
      /// Returns the end of the line if it is a comment or holds only separators, or else null.
      char const* skip_remark(char const* line) {
        auto const* end = find_blank_row_end(line, separator_);
        if (is_comment(line, separator_)) {
          end = find_line_end(line);
          bool const starts_with_text = steps_.front().type == ColumnType::text &&
                                        steps_.front().action != Step::Action::event &&
                                        steps_.front().action != Step::Action::run;
          auto fault = comment_fault({skip_padding(line, separator_), end + 1}, *layout_, starts_with_text);
          if (fault) fail(std::move(*fault));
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
          if (!more || !take_field(step, at)) return nullptr;
          more = next_field(at, separator_);
        }
        if (more) at = skip_unnamed_fields(at);
        if (at == nullptr || std::cmp_greater(at - row, max_line_bytes)) return nullptr;
        for (auto* const cells : text_columns_) cells_.normalise_mark(cells[rows_]);
        if (key_ != group_key_ || rows_ == 0) note_key(key_);
        ++rows_;
        if (cells_.row_has_quotes()) line_ += count_line_ends({row, at});
        return at;
      }

      [[gnu::always_inline]] bool take_field(Step const& step, char const*& at) {
        switch (step.action) {
          case Step::Action::float32:
            return cells_.take(at, static_cast<float*>(step.cells)[rows_]);
          case Step::Action::int32:
            return cells_.take(at, static_cast<std::int32_t*>(step.cells)[rows_]);
          case Step::Action::event:
            // A module may read it as a column too.
            return (step.cells == nullptr || take_any(step, at) != nullptr) && cells_.take(at, key_.event);
          default:
            at = take_rare(step, at);
            return at != nullptr;
        }
      }

      /// Apart from `take_field`, so that a file without runs does not pay for them.
      [[gnu::noinline]] char const* take_rare(Step const& step, char const* at) {
        if (step.action == Step::Action::untyped) return take_untyped(step, at);
        if (step.action == Step::Action::compared) return take_compared(step, at);
        if (step.action != Step::Action::run) return take_any(step, at);
        return (step.cells == nullptr || take_any(step, at) != nullptr) && cells_.take(at, key_.run) ? at : nullptr;
      }

      /// Refuses what looks like a 64-bit identifier.
      char const* take_untyped(Step const& step, char const* at) {
        auto const* const end = take_any(step, at);
        if (end == nullptr || !is_long_whole_number({at, end}, static_cast<double*>(step.cells)[rows_])) return end;
        too_long_field_ = &step - steps_.data();
        return nullptr;
      }

      char const* take_compared(Step const& step, char const* start) {
        auto const* end = start;
        if (!take_field({step.first_action, step.type, step.cells}, end)) return nullptr;
        auto& value = step.compared_cells[rows_];
        if (step.type == ColumnType::float64) {
          value = static_cast<double*>(step.cells)[rows_];
        } else if (auto const* at = start; !cells_.take(at, value)) {
          return nullptr;
        }
        if (!is_long_whole_number({start, end}, value)) return end;
        // One that lies just beyond 64 bits stays at the nearest float64.
        auto const round_down = [&](auto whole) {
          if (cells_.take(start, whole)) value = detail::rounded_down(whole);
        };
        value < 0 ? round_down(std::int64_t{}) : round_down(std::uint64_t{});
        return end;
      }

      /// Returns the end of the field, or null if it is faulty.
      [[gnu::noinline]] char const* take_any(Step const& step, char const* at) {
        auto const take = [&]<class T>(std::type_identity<T>) {
          return cells_.take(at, static_cast<T*>(step.cells)[rows_]);
        };
        bool const taken =
            step.action == Step::Action::skip ? cells_.cut(at).fault == QuoteFault::none : visit_type(step.type, take);
        return taken ? at : nullptr;
      }

      /// Fields past the named ones may hold something only in a row no wider than the header.
      [[gnu::noinline]] char const* skip_unnamed_fields(char const* at) {
        auto count = steps_.size();
        bool filled = false;
        for (bool more = true; more; more = next_field(at, separator_), ++count) {
          auto const field = cells_.cut(at);
          if (field.fault != QuoteFault::none) return nullptr;
          filled = filled || !field.text.empty();
        }
        return !filled || count <= layout_->names.size() ? at : nullptr;
      }

      void note_key(EventKey const& key) {
        if (block_->groups.empty() || block_->groups.back().key != key) {
          block_->groups.push_back({.key = key, .first_row = rows_, .line = line_});
        }
        group_key_ = key;
      }

      /// Says what is wrong with the row, unless it is a remark after all. Returns its end.
      [[gnu::noinline]] char const* reject(char const* row) {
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
        return fmt::format("column {}: {}", excerpt(trimmed(layout_->names[field])),
                           describe(cells_.failure().fault, record.cells[field], name_of(type)));
      }

      void fail(std::string cause) { block_->bad_line = {.cause = std::move(cause), .line = line_}; }

      char const* start_;
      char const* end_;
      Layout const* layout_;
      Block* block_;
      char separator_;
      CellReader cells_;
      std::vector<Step> steps_;
      std::vector<std::string_view*> text_columns_;
      std::optional<std::size_t> too_long_field_;
      std::size_t rows_ = 0;
      std::size_t line_ = 0;
      EventKey key_;
      EventKey group_key_;  ///< Of the last group, at hand.
    };

    void fill_absent_columns(Block& block, Schema const& schema) {
      for (std::size_t column = 0; column < schema.size(); ++column) {
        if (!block.layout->fields[column]) block.fill_with_fallback(block.storage[column].data(), schema[column]);
      }
    }
  }  // namespace

  std::shared_ptr<Block const> parse_block(TextBlock const& text, Schema const& schema) {
    auto block = std::make_shared<Block>();
    block->layout = text.layout;
    block->error = text.error;
    block->share_read = text.share_read;
    block->last = text.last;
    if (!text.text.empty()) {
      BlockParser(text.text, schema, *block).parse();
      fill_absent_columns(*block, schema);
    }
    return block;
  }
}  // namespace sluice::io
