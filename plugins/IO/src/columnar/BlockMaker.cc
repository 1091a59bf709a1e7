#include "plugins/IO/src/columnar/BlockMaker.h"

#include <unordered_map>

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "plugins/IO/src/columnar/ArrowBridge.h"
#include "plugins/IO/src/columnar/Convert.h"

namespace sluice::io {
  namespace {
    class BlockMaker {
     public:
      BlockMaker(ColumnPlan const& plan, std::size_t chunk)
          : plan_(plan), layout_(*plan.layout), place_(chunk), block_(std::make_shared<Block>()) {
        block_->layout = plan.layout;
      }

      std::shared_ptr<Block> make(std::size_t begin, std::size_t end) {
        want_columns();
        bool const reads_keys = !layout_.rows_are_events || !plan_.rules->skips_keys;
        if (reads_keys) want_keys(!layout_.rows_are_events);
        read(begin, end);
        for (auto const& table : plan_.tables) check_lengths(table);
        for (auto const& table : plan_.tables) add_table(table);
        if (reads_keys) layout_.rows_are_events ? add_identities() : add_groups();
        add_carried();
        block_->rows = layout_.rows_are_events ? end_ - begin_ : start_of(plan_.tables.front(), end_);
        // The rows after a shard's last are for the next one to refuse.
        if (auto& fault = block_->bad_line; fault && fault->line >= std::min(end, chunk_.rows)) fault.reset();
        return block_;
      }

      std::shared_ptr<Block> make_groups() {
        want_keys(true);
        read(0, SIZE_MAX);
        add_groups();
        return block_;
      }

     private:
      using Field = std::optional<std::size_t>;
      using Table = ColumnPlan::Table;

      std::array<Field, 4> keys() const {
        return {layout_.event_field, layout_.run_field, layout_.file_field, layout_.block_field};
      }

      void want(Field field) {
        if (field && places_.try_emplace(*field, read_.size()).second) read_.push_back(*field);
      }

      /// Whether the file has the column's values just as the module is to get them.
      bool is_as_stored(Table const& table, std::size_t column) const {
        auto const& wanted = plan_.rules->schema[column];
        auto const field = layout_.fields[column];
        if (!field || wanted.shape != ColumnShape::rows || ComparedColumn::named(wanted.name)) return false;
        auto const& stored = plan_.catalog[*field];
        return stored.type == wanted.type && !stored.is_implied && stored.is_list == table.lists.has_value();
      }

      /// Those that can be are left in the file, to be read straight into a batch.
      void find_places() {
        std::vector<std::size_t> columns;
        std::vector<std::size_t> fields;
        for (auto const& table : plan_.tables) {
          for (auto column = table.first_column; column < table.first_column + table.columns; ++column) {
            if (!is_as_stored(table, column)) continue;
            columns.push_back(column);
            fields.push_back(layout_.fields[column].value_or(0));
          }
        }
        block_->deferred.resize(layout_.fields.size());
        if (fields.empty()) return;
        for (std::size_t i = 0; auto& place : plan_.file->places_of(place_, fields)) {
          if (place.file) placed_rows_ = place.rows;
          if (place.lists) placed_lists_[fields[i]] = {.offsets = *place.lists, .owner = place.lists};
          block_->deferred[columns[i++]] = std::move(place);
        }
      }

      void want_columns() {
        find_places();
        for (auto const& table : plan_.tables) {
          if (table.lists && !placed_lists_.contains(*table.lists)) want(table.lists);
          for (auto column = table.first_column; column < table.first_column + table.columns; ++column) {
            if (!block_->deferred[column].file) want(layout_.fields[column]);
          }
        }
        for (std::size_t i = 0; i < plan_.carried.size(); ++i) {
          if (!plan_.rules->carried[i].column.field) want(plan_.carried[i]);
        }
      }

      void want_keys(bool as_repeats) {
        for (auto const key : keys()) {
          if (!key || (!as_repeats && key == layout_.block_field)) continue;
          auto repeats = as_repeats && !places_.contains(*key) ? plan_.file->read_repeats(place_, *key) : std::nullopt;
          repeats ? static_cast<void>(repeats_.emplace(*key, *std::move(repeats))) : want(key);
        }
      }

      void read(std::size_t begin, std::size_t end) {
        chunk_ = read_.empty() ? Chunk{placed_rows_ ? *placed_rows_ : plan_.file->rows_in(place_), {}}
                               : plan_.file->read(place_, read_);
        block_->lines = chunk_.rows;
        end_ = std::min(end, chunk_.rows);
        block_->first_row = begin_ = std::min(begin, end_);
      }

      Cells const& cells_of(std::size_t field) const { return chunk_.columns[places_.at(field)]; }

      /// With its offsets, but perhaps no values.
      Cells const& lists_of(std::size_t field) const {
        auto const placed = placed_lists_.find(field);
        return placed == placed_lists_.end() ? cells_of(field) : placed->second;
      }

      /// The table's row where a row of the chunk starts.
      std::size_t start_of(Table const& table, std::size_t row) const {
        if (!table.lists) return row - begin_;
        return lists_of(*table.lists).start_of(row) - lists_of(*table.lists).start_of(begin_);
      }

      void note_fault(std::size_t row, std::size_t field, std::string_view cause) {
        if (auto const& earlier = block_->bad_line; earlier && earlier->line <= row) return;
        block_->bad_line = {fmt::format("column {}: {}", excerpt(layout_.names[field]), cause), row};
      }

      /// Leaves out the rows from the first whose lists differ in length.
      void check_lengths(Table const& table) {
        for (auto const field : std::span(layout_.fields).subspan(table.first_column, table.columns)) {
          if (!table.lists || !field || lists_of(*field).offsets.empty()) continue;
          auto const offsets = lists_of(*field).offsets;
          auto const first = lists_of(*table.lists).offsets;
          if (offsets.data() == first.data() || std::ranges::equal(offsets, first)) continue;
          for (auto row = begin_; row < end_; ++row) {
            if (offsets[row + 1] - offsets[row] == first[row + 1] - first[row]) continue;
            note_fault(row, *field,
                       fmt::format("its list has {} values, but that of {} has {}", offsets[row + 1] - offsets[row],
                                   excerpt(layout_.names[*table.lists]), first[row + 1] - first[row]));
            end_ = row;
          }
        }
      }

      /// The values of the rows that are read, without a copy where the type is right. A null becomes 0.
      char const* converted(std::size_t field, ColumnType type, Conversion conversion) {
        auto const& cells = cells_of(field);
        auto const first = cells.start_of(begin_);
        auto const last = cells.start_of(end_);
        block_->lenders.push_back(cells.owner);
        if (cells.type == type) return cells.at(first);
        auto* const into = block_->allocate((last - first) * size_of(type));
        if (plan_.catalog[field].is_implied) conversion = Conversion::parsing;
        if (auto const fault = convert_cells(cells, first, last, type, conversion, into, *block_)) {
          auto const& offsets = cells.offsets;
          auto const list = std::ranges::upper_bound(offsets, static_cast<Index>(fault->index)) - offsets.begin();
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
            return converted(field, ColumnType::float64, Conversion::rounding);
          }
        });
      }

      /// Puts in what the configuration gives for a null, or else notes the fault.
      char const* without_nulls(char const* values, std::size_t field, ColumnType type) {
        auto const& cells = cells_of(field);
        auto const given = plan_.nulls.find(field);
        if (cells.first_null_row && given == plan_.nulls.end()) {
          note_fault(*cells.first_null_row, field,
                     "the value is null; give the reader's nulls a value for this column, if one may stand in");
        }
        if (!cells.valid || given == plan_.nulls.end()) return values;
        auto const first = cells.start_of(begin_);
        auto const count = cells.start_of(end_) - first;
        auto* const filled = block_->allocate((count + 1) * size_of(type));
        auto* const stand_in = filled + count * size_of(type);
        auto const text = block_->keep(given->second);
        if (auto const fault =
                convert_cells({ColumnType::text, &text}, 0, 1, type, Conversion::parsing, stand_in, *block_))
          note_fault(cells.first_null_row.value_or(0), field, "for a null, " + fault->cause);
        for (std::size_t i = 0; i < count; ++i)
          std::memcpy(filled + i * size_of(type), cells.valid[first + i] ? values + i * size_of(type) : stand_in,
                      size_of(type));
        return filled;
      }

      void add_table(Table const& table) {
        auto const offsets =
            table.lists ? lists_of(*table.lists).offsets.subspan(begin_, end_ - begin_ + 1) : std::span<Index const>();
        if (table.lists) block_->lenders.push_back(lists_of(*table.lists).owner);
        if (layout_.rows_are_events) block_->offsets.push_back(offsets);
        for (auto column = table.first_column; column < table.first_column + table.columns; ++column) {
          if (auto& place = block_->deferred[column]; place.file) {
            place.offset += (place.lists ? (*place.lists)[begin_] : begin_) * size_of(plan_.rules->schema[column].type);
            block_->columns.push_back(nullptr);
          } else {
            block_->columns.push_back(column_of(table, plan_.rules->schema[column], layout_.fields[column], offsets));
          }
        }
      }

      char const* column_of(Table const& table, Column const& column, Field field, std::span<Index const> offsets) {
        bool const is_single = column.shape == ColumnShape::scalar && layout_.rows_are_events;
        if (!field) {
          block_->rows = is_single ? end_ - begin_ : start_of(table, end_);
          auto* const filled = block_->allocate(block_->rows * size_of(column.type));
          block_->fill_with_fallback(filled, column);
          return filled;
        }
        auto const compared = ComparedColumn::named(column.name);
        auto const conversion = plan_.rules->exact.contains(column.name) ? Conversion::exact : Conversion::rounding;
        auto const* const values = without_nulls(
            compared ? compared_values(*field, compared->precision) : converted(*field, column.type, conversion),
            *field, column.type);
        if (is_single || !table.lists || !cells_of(*field).offsets.empty()) return values;
        auto* const repeated = block_->allocate(start_of(table, end_) * size_of(column.type));
        repeat_cells(values, column.type, offsets, repeated);
        return repeated;
      }

      void add_carried() {
        auto const& rules = plan_.rules->carried;
        std::vector<std::size_t> as_stored;
        for (std::size_t i = 0; i < rules.size(); ++i) {
          if (rules[i].column.field) as_stored.push_back(plan_.carried[i]);
        }
        auto const stored = as_stored.empty() ? std::vector<StoredArray>() : plan_.file->carry(place_, as_stored);
        auto next = stored.begin();
        for (std::size_t i = 0; i < rules.size(); ++i) {
          try {
            block_->carried.push_back(rules[i].column.field ? arrow_bridge().conform(*next++, rules[i].column)
                                                            : typed_array(plan_.carried[i], rules[i].column));
          } catch (Error const& error) {
            throw Error("{}: {}", plan_.path, error.what());
          }
          block_->carried_bytes += arrow_bridge().bytes_of(block_->carried.back());
        }
      }

      /// Like a stored one, it has all rows of the chunk.
      StoredArray typed_array(std::size_t field, StoredColumn const& column) {
        auto const range = std::pair(std::exchange(begin_, 0), std::exchange(end_, chunk_.rows));
        auto cells = cells_of(field);
        if (cells.offsets.empty() == column.is_list)
          throw Error("column {} has lists in only some inputs", excerpt(column.name));
        cells.values = converted(field, column.type, Conversion::rounding);
        cells.type = column.type;
        if (!column.is_implied) {
          cells.values = without_nulls(cells.at(0), field, column.type);
          cells.valid = nullptr;
        }
        std::tie(begin_, end_) = range;
        return arrow_bridge().array_of(cells, chunk_.rows, column.name);
      }

      /// Null if the file has no such key, or a job that only copies cannot use it.
      std::uint64_t const* key_column(Field field) {
        if (!field || plan_.rules->only_copies) return nullptr;
        if (auto const null = cells_of(*field).first_null_row) note_fault(*null, *field, "the value is null");
        return reinterpret_cast<std::uint64_t const*>(converted(*field, ColumnType::uint64, Conversion::rounding));
      }

      void add_identities() {
        block_->numbers = key_column(layout_.event_field);
        block_->runs = key_column(layout_.run_field);
        block_->files = key_column(layout_.file_field);
        if (layout_.may_be_hits && block_->numbers) block_->repeats = count_repeats();
      }

      std::size_t count_repeats() const {
        auto const* const numbers = block_->numbers;
        // This spares nearly all blocks a second reading, of their other keys.
        if (std::adjacent_find(numbers, numbers + (end_ - begin_)) == numbers + (end_ - begin_)) return 0;
        auto const keys = plan_.read_keys(place_);
        auto const starts = std::ranges::count_if(
            keys->groups, [&](Block::Group const& group) { return begin_ < group.line && group.line < end_; });
        return keys->bad_line ? 0 : end_ - begin_ - 1 - starts;
      }

      /// As stored, a key is compared without being converted; only the first of each event is.
      void find_changes(Field field, std::vector<std::size_t>& rows) const {
        if (!field) return;
        if (auto const found = repeats_.find(*field); found != repeats_.end()) {
          std::ranges::copy_if(found->second.starts, std::back_inserter(rows),
                               [&](auto row) { return begin_ < row && row < end_; });
          return;
        }
        auto const& cells = cells_of(*field);
        if (auto const null = cells.first_null_row; null && begin_ < null && null < end_) rows.push_back(*null);
        visit_type(cells.type, [&]<class T>(std::type_identity<T>) {
          for_each_change(std::span(static_cast<T const*>(cells.values) + begin_, end_ - begin_),
                          [&](std::size_t place) { rows.push_back(begin_ + place); });
        });
      }

      /// Gives the groups one part of their keys, and drops those from the first that has none.
      void read_keys(Field field, std::uint64_t EventKey::* part, bool is_required) {
        if (!field) return;
        auto const found = repeats_.find(*field);
        auto const& cells = found == repeats_.end() ? cells_of(*field) : found->second.values;
        auto const conversion = plan_.catalog[*field].is_implied ? Conversion::parsing : Conversion::rounding;
        auto& groups = block_->groups;
        std::size_t stretch = 0;
        for (auto group = groups.begin(); group != groups.end(); ++group) {
          auto place = group->line;
          if (found != repeats_.end()) {
            auto const& starts = found->second.starts;
            while (stretch + 1 < starts.size() && starts[stretch + 1] <= group->line) ++stretch;
            place = stretch;
          }
          auto const fault = cells.valid && !cells.valid[place]
                                 ? CellFault{place, "the value is null"}
                                 : convert_cells(cells, place, place + 1, ColumnType::uint64, conversion,
                                                 &(group->key.*part), *block_);
          if (!fault || !is_required || plan_.rules->only_copies) continue;
          note_fault(group->line, *field, fault->cause);
          groups.erase(group, groups.end());
          return;
        }
      }

      void add_groups() {
        std::vector<std::size_t> starts(begin_ < end_ ? 1 : 0, begin_);
        for (auto const key : keys()) {
          auto const sorted = std::ssize(starts);
          find_changes(key, starts);
          if (!std::is_sorted(starts.begin() + sorted, starts.end())) std::sort(starts.begin() + sorted, starts.end());
          std::inplace_merge(starts.begin(), starts.begin() + sorted, starts.end());
        }
        starts.erase(std::ranges::unique(starts).begin(), starts.end());
        block_->groups.reserve(starts.size());
        for (auto const row : starts) block_->groups.push_back({{}, row - begin_, row});
        read_keys(layout_.run_field, &EventKey::run, true);
        read_keys(layout_.event_field, &EventKey::event, true);
        read_keys(layout_.file_field, &EventKey::file, false);
        read_keys(layout_.block_field, &EventKey::block, false);
      }

      ColumnPlan const& plan_;
      Layout const& layout_;
      std::size_t place_;  ///< Of the chunk in its file.
      std::shared_ptr<Block> block_;
      std::vector<std::size_t> read_;
      std::unordered_map<std::size_t, std::size_t> places_;  ///< Of each field in `read_`.
      std::unordered_map<std::size_t, Cells> placed_lists_;  ///< By field.
      std::optional<std::size_t> placed_rows_;
      Chunk chunk_;
      std::map<std::size_t, Repeats> repeats_;  ///< By field.
      std::size_t begin_ = 0;
      std::size_t end_ = 0;
    };
  }  // namespace

  std::shared_ptr<Block> make_block(ColumnPlan const& plan, std::size_t chunk, std::size_t begin, std::size_t end) {
    return BlockMaker(plan, chunk).make(begin, end);
  }

  std::shared_ptr<Block> make_groups(ColumnPlan const& plan, std::size_t chunk) {
    return BlockMaker(plan, chunk).make_groups();
  }
}  // namespace sluice::io
