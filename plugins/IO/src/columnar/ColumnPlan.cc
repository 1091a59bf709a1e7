#include "plugins/IO/src/columnar/ColumnPlan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <unordered_map>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/columnar/Convert.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  namespace {
    class BlockMaker {
     public:
      BlockMaker(ColumnPlan const& plan, std::size_t chunk, std::span<std::optional<std::size_t> const> fields)
          : layout_(*plan.layout), block_(std::make_shared<Block>()) {
        for (auto const field : fields) want(field);
        for (auto const key : {layout_.event_field, layout_.run_field}) {
          auto repeats = key ? plan.file->read_repeats(chunk, *key) : std::nullopt;
          if (repeats) {
            repeats_.emplace(*key, *std::move(repeats));
          } else {
            want(key);
          }
        }
        chunk_ = read_.empty() ? Chunk{plan.file->rows_in(chunk), {}} : plan.file->read(chunk, read_);
        block_->layout = plan.layout;
        block_->lines = chunk_.rows;
        for (std::size_t i = 0; i < read_.size(); ++i) {
          auto const& cells = chunk_.columns[i];
          if (cells.first_null_row) note_fault(*cells.first_null_row, read_[i], "the value is null");
          if (!lists_ && !cells.offsets.empty()) lists_ = read_[i];
        }
      }

      std::shared_ptr<Block> make(Schema const& schema, std::size_t begin, std::size_t end) {
        end_ = std::min(end, chunk_.rows);
        begin_ = std::min(begin, end_);
        check_lengths();
        block_->rows = start_of(end_);
        for (std::size_t column = 0; column < schema.size(); ++column)
          add_column(schema[column], layout_.fields[column]);
        add_groups();
        // The rows after a shard's last are for the next one to refuse.
        if (auto& fault = block_->bad_line; fault && fault->line >= std::min(end, chunk_.rows)) fault.reset();
        return block_;
      }

     private:
      void want(std::optional<std::size_t> field) {
        if (field && places_.try_emplace(*field, read_.size()).second) read_.push_back(*field);
      }

      Cells const& cells_of(std::size_t field) const { return chunk_.columns[places_.at(field)]; }

      /// The block's row where a row of the chunk starts.
      std::size_t start_of(std::size_t row) const {
        return lists_ ? cells_of(*lists_).start_of(row) - cells_of(*lists_).start_of(begin_) : row - begin_;
      }

      void note_fault(std::size_t row, std::size_t field, std::string_view cause) {
        if (auto const& earlier = block_->bad_line; earlier && earlier->line <= row) return;
        block_->bad_line = {fmt::format("column {}: {}", excerpt(layout_.names[field]), cause), row};
      }

      /// Leaves out the rows from the first whose lists differ in length.
      void check_lengths() {
        for (auto const field : read_) {
          auto const offsets = cells_of(field).offsets;
          if (!lists_ || offsets.empty()) continue;
          auto const first = cells_of(*lists_).offsets;
          for (auto row = begin_; row < end_; ++row) {
            if (offsets[row + 1] - offsets[row] == first[row + 1] - first[row]) continue;
            note_fault(row, field,
                       fmt::format("its list has {} values, but that of {} has {}", offsets[row + 1] - offsets[row],
                                   excerpt(layout_.names[*lists_]), first[row + 1] - first[row]));
            end_ = row;
          }
        }
      }

      /// The values of the rows that are read, without a copy where the type is right.
      char const* converted(std::size_t field, ColumnType type) {
        auto const& cells = cells_of(field);
        auto const first = cells.start_of(begin_);
        auto const last = cells.start_of(end_);
        if (cells.type == type) {
          block_->lenders.push_back(cells.owner);
          return static_cast<char const*>(cells.values) + first * size_of(type);
        }
        auto* const into = block_->allocate((last - first) * size_of(type));
        if (auto const fault = convert_cells(cells, first, last, type, into, *block_)) {
          auto const& offsets = cells.offsets;
          auto const list =
              std::ranges::upper_bound(offsets, static_cast<std::int64_t>(fault->index)) - offsets.begin();
          note_fault(offsets.empty() ? fault->index : list - 1, field, fault->cause);
          std::memset(into + (fault->index - first) * size_of(type), 0, (last - fault->index) * size_of(type));
        }
        return into;
      }

      char const* compared_values(std::size_t field, CutPrecision precision) {
        auto const& cells = cells_of(field);
        return visit_type(cells.type, [&]<class T>(std::type_identity<T>) -> char const* {
          if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, double>) {
            auto const* const values = static_cast<T const*>(cells.values);
            void* const into = block_->allocate((cells.start_of(end_) - cells.start_of(begin_)) * sizeof(double));
            std::transform(values + cells.start_of(begin_), values + cells.start_of(end_), static_cast<double*>(into),
                           [precision](T value) { return compared_value(value, precision); });
            return static_cast<char const*>(into);
          } else {
            return converted(field, ColumnType::float64);
          }
        });
      }

      void add_column(Column const& column, std::optional<std::size_t> field) {
        auto const compared = ComparedColumn::named(column.name);
        char const* cells = !field     ? nullptr
                            : compared ? compared_values(*field, compared->precision)
                                       : converted(*field, column.type);
        if (!field) {
          auto* const filled = block_->allocate(block_->rows * size_of(column.type));
          block_->fill_with_fallback(filled, column);
          cells = filled;
        } else if (lists_ && cells_of(*field).offsets.empty()) {
          cells = repeated(cells, column.type);
        }
        block_->columns.push_back(cells);
      }

      char const* repeated(void const* singles, ColumnType type) {
        void* const into = block_->allocate(block_->rows * size_of(type));
        visit_type(type, [&]<class T>(std::type_identity<T>) {
          for (auto row = begin_; row < end_; ++row) {
            std::fill(static_cast<T*>(into) + start_of(row), static_cast<T*>(into) + start_of(row + 1),
                      static_cast<T const*>(singles)[row - begin_]);
          }
        });
        return static_cast<char const*>(into);
      }

      /// As stored, a key is compared without being converted; only the first of each event is.
      void find_changes(std::optional<std::size_t> field, std::vector<std::size_t>& rows) const {
        if (!field) return;
        if (auto const found = repeats_.find(*field); found != repeats_.end()) {
          std::ranges::copy_if(found->second.starts, std::back_inserter(rows),
                               [&](auto row) { return begin_ < row && row < end_; });
          return;
        }
        auto const& cells = cells_of(*field);
        visit_type(cells.type, [&]<class T>(std::type_identity<T>) {
          for_each_change(std::span(static_cast<T const*>(cells.values) + begin_, end_ - begin_),
                          [&](std::size_t place) { rows.push_back(begin_ + place); });
        });
      }

      bool read_key(std::optional<std::size_t> field, std::size_t row, std::uint64_t& key) {
        if (!field) return true;
        auto const found = repeats_.find(*field);
        auto const& cells = found == repeats_.end() ? cells_of(*field) : found->second.values;
        auto place = row;
        if (found != repeats_.end())
          place = std::ranges::upper_bound(found->second.starts, row) - found->second.starts.begin() - 1;
        auto const fault = convert_cells(cells, place, place + 1, ColumnType::uint64, &key, *block_);
        if (fault) note_fault(row, *field, fault->cause);
        return !fault && cells.first_null_row != row;
      }

      void add_groups() {
        std::vector<std::size_t> starts;
        for (auto row = begin_; row < end_ && (row == begin_ || layout_.rows_are_events); ++row) starts.push_back(row);
        if (!layout_.rows_are_events) {
          find_changes(layout_.event_field, starts);
          find_changes(layout_.run_field, starts);
          std::ranges::sort(starts);
          starts.erase(std::ranges::unique(starts).begin(), starts.end());
        }
        for (auto const row : starts) {
          EventKey key;
          if (!read_key(layout_.run_field, row, key.run) || !read_key(layout_.event_field, row, key.event)) break;
          block_->groups.push_back({key, start_of(row), row});
        }
      }

      Layout const& layout_;
      std::shared_ptr<Block> block_;
      std::vector<std::size_t> read_;
      std::unordered_map<std::size_t, std::size_t> places_;  ///< Of each field in `read_`.
      Chunk chunk_;
      std::map<std::size_t, Repeats> repeats_;  ///< By field.
      std::optional<std::size_t> lists_;        ///< The first field that has lists.
      std::size_t begin_ = 0;
      std::size_t end_ = 0;
    };
  }  // namespace

  std::vector<std::string> names_in(ColumnarFile const& file, Renames const& renames, std::string const& path) {
    std::vector<std::string> names(file.columns.size());
    std::ranges::transform(file.columns, names.begin(), &StoredColumn::name);
    return renamed(std::move(names), renames, path);
  }

  ColumnPlan::ColumnPlan(std::string const& path, Schema wanted_schema, LayoutRules const& rules)
      : file(open_columnar(path, rules.tree)),
        schema(std::move(wanted_schema)),
        layout(std::make_shared<Layout>(
            layout_under_header(names_in(*file, rules.renames, path), without_compared(schema), path))) {
    add_compared_fields(*layout, schema);
    auto const is_list = [&](std::optional<std::size_t> field) { return field && file->columns[*field].is_list; };
    if (!rules.finds_events) layout->event_field = layout->run_field = std::nullopt;
    layout->counts_rows = true;
    layout->rows_are_events = rules.finds_events && std::ranges::any_of(layout->fields, is_list);
    for (auto const key : {layout->event_field, layout->run_field}) {
      if (!key || !is_list(key)) continue;
      throw Error("{}: column {} has lists, but an event has one number; rename it", path,
                  excerpt(layout->names[*key]));
    }
  }

  std::shared_ptr<Block> ColumnPlan::read(std::size_t chunk, std::size_t begin, std::size_t end) const {
    return BlockMaker(*this, chunk, layout->fields).make(schema, begin, end);
  }

  std::shared_ptr<Block> ColumnPlan::read_keys(std::size_t chunk) const {
    return BlockMaker(*this, chunk, {}).make({}, 0, SIZE_MAX);
  }
}  // namespace sluice::io
