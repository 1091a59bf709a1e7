#include "plugins/IO/src/writer/WrittenBatch.h"

#include <deque>
#include <numeric>

#include "plugins/IO/src/columnar/Convert.h"
#include "plugins/IO/src/columnar/FlatRows.h"

namespace sluice::io {
  namespace {
    class WrittenBatch {
     public:
      using Kind = PlannedColumn::Kind;

      WrittenBatch(BatchContext& batch, JoinedInput const& input, WriterPlan const& plan)
          : batch_(batch), input_(input), plan_(plan), is_kept_(batch.size()) {
        for (Index event = 0; event < batch.size(); ++event) is_kept_[event] = batch.has(event) ? 1 : 0;
        for (auto const filter : plan.filters) {
          auto const offsets = batch.offsets(input, filter);
          for (Index event = 0; event < batch.size(); ++event) is_kept_[event] &= length(offsets, event) > 0 ? 1 : 0;
        }
        auto const [claim, first] = batch.origin();
        auto const* const read = dynamic_cast<ReadEvents const*>(claim);
        read_ = read ? &read->read() : nullptr;
        span_ = {static_cast<std::size_t>(first), static_cast<std::size_t>(batch.size())};
      }

      void write(std::vector<PlannedColumn> const& columns, bool as_csv) {
        std::vector<Gathered> gathered;
        gathered.reserve(columns.size());
        for (auto const& column : columns) gathered.push_back(gather(column));
        check_lengths(columns, gathered);
        std::vector<Index> kept;
        for (Index event = 0; event < batch_.size(); ++event) {
          if (is_kept_[event] != 0) kept.push_back(event);
        }
        if (kept.empty()) return;
        Chunk chunk{kept.size(), {}};
        std::vector<StoredArray> arrays;
        for (std::size_t place = 0; place < columns.size(); ++place) {
          auto& [cells, array] = gathered[place];
          if (std::ssize(kept) < batch_.size() && array) array = arrow_bridge().take(array, kept);
          if (std::ssize(kept) < batch_.size() && !array) cells = of_events(cells, kept);
          if (columns[place].kind == Kind::only_row) cells.offsets = {};
          if (as_csv) chunk.columns.push_back(array ? arrow_bridge().cells_of(array) : cells);
          if (!as_csv)
            arrays.push_back(array ? array : arrow_bridge().array_of(cells, kept.size(), columns[place].stored.name));
        }
        as_csv ? append_events(batch_.bytes(), chunk, plan_.keeps_empty_events)
               : arrow_bridge().pack(arrays, batch_.bytes());
      }

     private:
      /// A value or a list for each event of the batch. A carried column has an array, and perhaps offsets in its
      /// cells.
      struct Gathered {
        Cells cells;
        StoredArray array = nullptr;
      };

      static Index length(std::span<Index const> offsets, Index event) { return offsets[event + 1] - offsets[event]; }

      template <class Value>
      Cells for_each_event(Value value_of) {
        using T = decltype(value_of(0));
        void* const values = memory_.allocate(batch_.size() * sizeof(T));
        for (Index event = 0; event < batch_.size(); ++event) static_cast<T*>(values)[event] = value_of(event);
        return {column_type_of<T>, values};
      }

      Gathered gather(PlannedColumn const& column) {
        switch (column.kind) {
          case Kind::run:
            return {for_each_event([&](Index event) { return batch_.event(event).run; })};
          case Kind::event:
            return {for_each_event([&](Index event) { return batch_.event(event).number; })};
          case Kind::file:
            return {for_each_event([&](Index event) -> std::uint64_t { return batch_.event(event).file; })};
          case Kind::counted:
            return {counts_of(column.place, column.stored.type)};
          case Kind::carried:
            return carried(column);
          default:
            return {bound(column)};
        }
      }

      Cells bound(PlannedColumn const& column) {
        auto const table = batch_.get(input_, column.place);
        Cells cells{column.stored.type, table.data(0),
                    column.kind == Kind::scalar ? std::span<Index const>() : table.offsets()};
        if (column.kind != Kind::repeated) return cells;
        cells.offsets = batch_.offsets(input_, column.place);
        auto* const repeated = memory_.allocate(cells.offsets.back() * size_of(cells.type));
        repeat_cells(std::exchange(cells.values, repeated), cells.type, cells.offsets, repeated);
        return cells;
      }

      Cells counts_of(std::size_t place, ColumnType type) {
        auto const offsets = batch_.offsets(input_, place);
        auto const counts = for_each_event([&](Index event) { return length(offsets, event); });
        auto* const converted = memory_.allocate(batch_.size() * size_of(type));
        convert_cells(counts, 0, batch_.size(), type, Conversion::rounding, converted, memory_);
        return {type, converted};
      }

      std::span<Index const> source_offsets(std::size_t table) {
        auto& known = source_offsets_[table];
        if (known.empty()) known = read_->offsets(span_, table);
        return known;
      }

      Gathered carried(PlannedColumn const& column) {
        auto const& bridge = arrow_bridge();
        auto array = read_->carried(span_, column.place);
        if (read_->rows_are_events && !column.kept) return {{}, array};
        if (!array) array = bridge.empty_like(plan_.source->carried(column.place));
        auto offsets = source_offsets(column.kept ? column.kept->table : 0);
        if (read_->rows_are_events) {
          auto const& lists = lists_.emplace_back(bridge.split_lists(array));
          for_each_difference(offsets, lists.offsets, [&](Index event) {
            return fmt::format("'{}' has {} values, but the collection that rows were chosen from has {}",
                               column.stored.name, length(lists.offsets, event), length(offsets, event));
          });
          std::tie(offsets, array) = std::pair(std::span(lists.offsets), lists.items);
        }
        if (!column.kept) return {{.offsets = offsets}, bridge.in_lists(array, offsets)};
        auto const kept = batch_.get(input_, column.kept->places);
        auto const* const places = static_cast<Index const*>(kept.data(0));
        auto& chosen = lists_.emplace_back(std::vector<Index>(1)).offsets;
        std::vector<Index> rows;
        rows.reserve(kept.size());
        for (Index event = 0; event < batch_.size(); ++event) {
          for (Index row = kept.offsets()[event]; is_kept_[event] != 0 && row < kept.offsets()[event + 1]; ++row)
            rows.push_back(offsets[event] + places[row]);
          chosen.push_back(static_cast<Index>(rows.size()));
        }
        return {{.offsets = chosen}, bridge.in_lists(bridge.take(array, rows), chosen)};
      }

      template <class Cause>
      void for_each_difference(std::span<Index const> left, std::span<Index const> right, Cause cause) {
        if (left.data() == right.data() || std::ranges::equal(left, right)) return;
        for (Index event = 0; event < batch_.size(); ++event) {
          if (is_kept_[event] == 0 || length(left, event) == length(right, event)) continue;
          is_kept_[event] = 0;
          batch_.fail(event, cause(event));
        }
      }

      /// Rows need one length for all lists. Otherwise only those need it that a module has added to.
      void check_lengths(std::vector<PlannedColumn> const& columns, std::vector<Gathered>& gathered) {
        std::map<std::string, std::size_t> leaders;
        auto const group_of = [&](std::size_t place) { return plan_.as_rows ? "" : columns[place].stored.counter; };
        auto const offsets_of = [&](std::size_t place) {
          auto& [cells, array] = gathered[place];
          if (cells.offsets.empty()) cells.offsets = lists_.emplace_back(arrow_bridge().split_lists(array)).offsets;
          return cells.offsets;
        };
        for (std::size_t place = 0; place < columns.size(); ++place) {
          if (columns[place].stored.is_list && (plan_.as_rows || !gathered[place].array))
            leaders.try_emplace(group_of(place), place);
        }
        for (std::size_t place = 0; place < columns.size(); ++place) {
          auto const leader = columns[place].stored.is_list ? leaders.find(group_of(place)) : leaders.end();
          if (leader == leaders.end()) continue;
          auto const& first = columns[leader->second];
          auto const& other = columns[place];
          bool const is_one_product = first.product == other.product;
          for_each_difference(offsets_of(leader->second), offsets_of(place), [&](Index event) {
            return fmt::format("'{}' has {} rows and '{}' has {}, so they cannot be joined{}",
                               is_one_product ? first.stored.name : first.product,
                               length(offsets_of(leader->second), event),
                               is_one_product ? other.stored.name : other.product, length(offsets_of(place), event),
                               is_one_product ? "; shape = 'lists' keeps them apart" : "");
          });
        }
      }

      Cells of_events(Cells const& cells, std::span<Index const> events) {
        auto const bytes = size_of(cells.type);
        auto* const values = memory_.allocate(cells.start_of(batch_.size()) * bytes);
        auto& offsets = lists_.emplace_back(std::vector<Index>(1)).offsets;
        for (auto const event : events) {
          auto const count = cells.start_of(event + 1) - cells.start_of(event);
          std::copy_n(cells.at(cells.start_of(event)), count * bytes, values + offsets.back() * bytes);
          offsets.push_back(offsets.back() + static_cast<Index>(count));
        }
        return {cells.type, values, cells.offsets.empty() ? std::span<Index const>() : offsets};
      }

      BatchContext& batch_;
      JoinedInput const& input_;
      WriterPlan const& plan_;
      EventBatch const* read_ = nullptr;
      EventSpan span_{};
      std::vector<std::uint8_t> is_kept_;
      // What the gathered columns point into.
      Block memory_;
      std::deque<Lists> lists_;
      std::map<std::size_t, std::vector<Index>> source_offsets_;
    };
  }  // namespace

  void write_batch(BatchContext& batch, JoinedInput const& input, WriterPlan const& plan,
                   std::vector<PlannedColumn> const& columns, bool as_csv) {
    WrittenBatch(batch, input, plan).write(columns, as_csv);
  }
}  // namespace sluice::io
