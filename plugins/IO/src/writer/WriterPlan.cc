#include "plugins/IO/src/writer/WriterPlan.h"

#include <unordered_set>

#include "plugins/IO/src/writer/ColumnChoice.h"

namespace sluice::io {
  namespace {
    class WriterPlanner {
     public:
      using Kind = PlannedColumn::Kind;

      WriterPlanner(JoinedInput const& input, std::vector<OfferedTable> const& offered, Format format)
          : input_(input), tables_(written_tables(offered)), format_(format), choice_(choose_columns(input, tables_)) {
        for (auto const& table : tables_) {
          if (table.source) source_ = table.source;
          if (table.table)
            declared_.emplace_back(table.table->request.in_tables.begin(), table.table->request.in_tables.end());
          declared_.resize(&table - tables_.data() + 1);
        }
        carrier_ = source_ ? source_->carrier() : nullptr;
        plan_.source = source_;
      }

      WriterPlan plan(std::optional<bool> as_rows) {
        bool const converts = source_ && source_->has_one_reader() && tables_.size() == 1 &&
                              !tables_.front().offered->is_derived && tables_.front().collection.empty();
        plan_.as_rows = as_rows.value_or(format_ == Format::csv || !defaults_to_lists(converts));
        bool const copies = converts && choice_.takes_all && can_copy();
        if (!copies && !choice_.repeated.empty())
          throw ConfigError("its input has two columns named {}; convert it to Parquet or Arrow, or list the others",
                            excerpt(choice_.repeated));
        copies ? copy_fields() : plan_columns(converts);
        if (source_) source_->note({choice_.takes_all, plan_.as_rows && converts, copies});
        return std::move(plan_);
      }

     private:
      bool has_events_as_rows() const { return carrier_ && source_->rows_are_events(); }

      bool has_one_row(WrittenTable const& table) const {
        return has_events_as_rows() && table.table && !table.table->lists;
      }

      /// Its place in the first input, if it can be carried from there.
      std::optional<std::size_t> stored_place(ChosenColumn const& column) const {
        auto const& table = tables_[column.table];
        if (!table.carrier() || !table.offered->is_from_source(column.own_name)) return std::nullopt;
        return carrier_->find(table.table, column.own_name);
      }

      bool is_declared(ChosenColumn const& column) const { return declared_[column.table].contains(column.own_name); }

      std::string counter_of(WrittenTable const& table) {
        if (auto const& own = table.offered->counter) return *own;
        auto const& leader = tables_[table.leader];
        if (!leader.offered->label.empty()) return "n" + leader.collection;
        if (leader.carrier() && leader.table->lists && has_events_as_rows()) {
          if (auto counter = carrier_->catalog().likely_counter(*leader.table->lists); !counter.empty()) return counter;
        }
        return leader.collection.empty() ? std::string(unnamed_counter) : "n" + leader.collection;
      }

      std::string stored_counter(std::size_t place) const {
        auto const counter = carrier_->catalog().likely_counter(place);
        return counter.empty() ? std::string(unnamed_counter) : counter;
      }

      /// Whether a ROOT output gets an entry for each row of the input.
      bool stays_flat(bool converts) const {
        if (converts && !source_->has_keys()) return true;
        if (!carrier_ || has_events_as_rows()) return false;
        auto const is_of_input = [](WrittenTable const& table) { return table.table && table.collection.empty(); };
        return std::ranges::all_of(tables_, is_of_input) &&
               ((converts && !carrier_->file().tree.empty()) || carrier_->starts_with_single_rows());
      }

      /// Rows would lose events without any, the difference of single values from lists, or a collection's name.
      bool defaults_to_lists(bool converts) {
        if (format_ == Format::root) return !stays_flat(converts);
        if (converts && has_events_as_rows()) return source_->input_count() > 1 || !carrier_->is_table_of_rows();
        if (input_.follows_analysis && has_events_as_rows()) return true;
        std::set<std::string> counters;
        bool has_singles = false;
        for (auto const& column : choice_.columns) {
          auto const& table = tables_[column.table];
          if (!table.collection.empty() || table.offered->counter) return true;
          auto const place = has_events_as_rows() ? stored_place(column) : std::nullopt;
          if (!place) {
            has_singles = has_singles || has_one_row(table);
            if (!has_one_row(table) && table.table) counters.insert(counter_of(table));
          } else if (auto const& stored = carrier_->catalog()[*place]; stored.is_list) {
            counters.insert(stored.counter.empty() ? std::string(unnamed_counter) : stored.counter);
          } else {
            has_singles = has_singles || (!stored.is_auxiliary && !is_declared(column));
          }
        }
        return counters.size() > 1 || (has_singles && !counters.empty());
      }

      bool can_copy() const {
        return carrier_ && carrier_->file().tree.empty() && (format_ == Format::parquet || format_ == Format::arrow) &&
               !source_->changes_columns() && plan_.as_rows != source_->rows_are_events() &&
               (source_->input_count() == 1 || !carrier_->catalog().find(std::string(file_column)));
      }

      void copy_fields() {
        bool const is_one_file = source_->input_count() == 1;
        auto places = carrier_->file().fields;
        // The rows of several files are counted by no one range.
        for (std::size_t place = 0; !is_one_file && place < carrier_->catalog().columns().size(); ++place) {
          if (carrier_->catalog()[place].is_implied && std::ranges::count(places, place) == 0) places.push_back(place);
        }
        for (auto const place : places) {
          auto& column = plan_.columns.emplace_back(carried_column(place));
          if (!plan_.as_rows) column.stored.is_list = false;
          column.stored.record = "";
        }
        plan_.adds_run = false;
        plan_.adds_event = !is_one_file && !carrier_->event();
        plan_.adds_file = !is_one_file;
        plan_.metadata = carrier_->file().metadata;
      }

      PlannedColumn carried_column(std::size_t place) {
        auto const kept = source_->carry(place);
        auto stored = source_->carried(kept);
        if (!source_->rows_are_events()) {
          stored.item = std::exchange(stored.field, nullptr);
          stored.is_list = true;
          stored.counter = unnamed_counter;
        }
        return {std::move(stored), Kind::carried, kept};
      }

      std::size_t row_places(WrittenTable const& table) const {
        return table.offered->take(row_place_column).value_or(0);
      }

      void plan_columns(bool converts) {
        bool const is_skim =
            input_.follows_analysis || std::ranges::any_of(choice_.columns, [&](ChosenColumn const& column) {
              auto const place = stored_place(column);
              return place && (!column.is_listed || column.is_member || carrier_->is_key(*place) ||
                               !carrier_->catalog()[*place].counter.empty());
            });
        if (has_events_as_rows() && !plan_.as_rows && is_skim) carry_keys();
        if (has_events_as_rows() && is_skim && carrier_->catalog().collections().size() > 1)
          plan_.tree = carrier_->file().tree;
        for (auto const& column : choice_.columns) {
          auto const place = stored_place(column);
          if (place && has_events_as_rows() && carrier_->is_key(*place)) continue;
          if (place && !column.is_listed && is_left_out(carrier_->catalog()[*place])) continue;
          // In rows, a column has the type in which a module has computed on it.
          bool const is_carried = place && (!is_declared(column) || (has_events_as_rows() && !plan_.as_rows));
          auto& planned =
              plan_.columns.emplace_back(is_carried ? plan_carried(column, *place, converts) : plan_bound(column));
          name(planned.stored, column);
          planned.product = tables_[column.table].offered->reference;
        }
        for (auto const& table : tables_) {
          if (has_one_row(table) && table.offered->drops_rows) plan_.filters.push_back(row_places(table));
        }
        count_kept_rows();
        if (plan_.as_rows) require_one_collection();
      }

      bool is_left_out(StoredColumn const& stored) const {
        return stored.is_auxiliary &&
               (plan_.as_rows || carrier_->file().tree.empty() || stored.name.starts_with(unnamed_counter));
      }

      /// A skim has them in the types that the original has.
      void carry_keys() {
        auto const block = carrier_->event() ? carrier_->catalog().find(std::string(block_column)) : std::nullopt;
        bool const is_chosen =
            std::ranges::any_of(choice_.columns, [&](auto const& column) { return stored_place(column) == block; });
        for (auto const key : {carrier_->run(), is_chosen ? std::nullopt : block, carrier_->event()}) {
          if (key) plan_.columns.push_back(carried_column(*key));
        }
        plan_.adds_run = false;
        plan_.adds_event = !carrier_->event();
      }

      PlannedColumn plan_carried(ChosenColumn const& column, std::size_t place, bool converts) {
        auto const& table = tables_[column.table];
        auto planned = carried_column(place);
        auto& stored = planned.stored;
        if (format_ == Format::csv && !stored.unreadable.empty())
          throw Error("column {} holds {}, which CSV cannot; write another format, or leave it out",
                      excerpt(stored.name), stored.unreadable);
        bool has_its_rows = !source_->rows_are_events();
        if (has_events_as_rows() && stored.is_list) {
          auto const lists = table.table->lists;
          has_its_rows = lists && (stored_counter(place) == stored_counter(*lists) ||
                                   find_column(table.offered->origin->schema(), column.own_name));
          // Nothing says that lists without a prefix are alike, and a conversion must take any.
          stored.counter = has_its_rows ? counter_of(table)
                           : converts   ? carrier_->catalog().likely_counter(place)
                                        : stored_counter(place);
        }
        if (has_its_rows && table.offered->drops_rows) {
          planned.kept = {row_places(table), source_->place_of(*table.offered->origin)};
          stored.field = nullptr;
        }
        if (has_its_rows && !table.collection.empty()) stored.counter = counter_of(table);
        plan_.keeps_empty_events = plan_.keeps_empty_events || !stored.is_list;
        return planned;
      }

      PlannedColumn plan_bound(ChosenColumn const& column) {
        auto const& table = tables_[column.table];
        auto const place = table.offered->take(column.own_name);
        if (!place) input_.refuse(fmt::format("none of its inputs has a column '{}'", column.name));
        auto const kind = input_.is_scalar(*place) ? plan_.as_rows ? Kind::repeated : Kind::scalar
                          : has_one_row(table)     ? Kind::only_row
                                                   : Kind::rows;
        bool const is_list = kind == Kind::rows || kind == Kind::repeated;
        plan_.keeps_empty_events = plan_.keeps_empty_events || kind == Kind::only_row;
        return {{.name = "",
                 .type = input_.schema()[*place].type,
                 .is_list = is_list,
                 .counter = is_list ? counter_of(table) : ""},
                kind,
                *place};
      }

      /// A member of a record stays one, and so does what joins its collection.
      void name(StoredColumn& stored, ChosenColumn const& column) const {
        auto const& collection = tables_[column.table].collection;
        if (column.is_member) {
          bool const is_in_record = column.name[collection.size()] == '.' && stored.is_list;
          std::tie(stored.record, stored.member) = std::pair(is_in_record ? collection : "", column.own_name);
        } else if (auto const dot = column.name.find('.');
                   tables_[column.table].offered->counter && dot != std::string::npos) {
          std::tie(stored.record, stored.member) = std::pair(column.name.substr(0, dot), column.name.substr(dot + 1));
        } else if (!collection.empty() || !source_ || !source_->rows_are_events()) {
          stored.record = "";
        }
        stored.name = column.name;
      }

      /// A counter such as nMuon must count the rows that are written.
      void count_kept_rows() {
        std::unordered_map<std::string, std::size_t> cut;
        for (auto const& column : plan_.columns) {
          if (column.kept) cut.try_emplace(column.stored.counter, column.kept->places);
        }
        for (auto const& table : tables_) {
          if (has_events_as_rows() && table.table && table.table->lists && table.offered->drops_rows)
            cut.try_emplace(counter_of(table), row_places(table));
        }
        for (auto& column : plan_.columns) {
          auto const counted = cut.find(column.stored.name);
          if (counted == cut.end() || column.stored.is_list || column.kind != Kind::carried) continue;
          column.kind = Kind::counted;
          column.place = counted->second;
        }
      }

      void require_one_collection() const {
        std::optional<std::pair<std::string, std::string>> first;
        for (auto const& column : plan_.columns) {
          if (column.kind != Kind::carried || !has_events_as_rows()) continue;
          auto const& own = source_->carried(column.place);
          if (own.counter.empty() || own.counter.starts_with(unnamed_counter)) continue;
          if (first && first->second != own.counter) {
            input_.refuse(
                fmt::format("'{}' and '{}' are of different collections, so they are no rows of one table; "
                            "list the columns of one, or write lists in Parquet, Arrow or ROOT",
                            first->first, own.name));
          }
          first = {own.name, own.counter};
        }
      }

      JoinedInput const& input_;
      std::vector<WrittenTable> tables_;
      Format format_;
      ColumnChoice choice_;
      std::vector<std::unordered_set<std::string>> declared_;  ///< By table.
      FileSource* source_ = nullptr;
      FirstFile const* carrier_ = nullptr;
      WriterPlan plan_;
    };
  }  // namespace

  WriterPlan plan_writer(JoinedInput const& input, std::vector<OfferedTable> const& tables, Format format,
                         std::optional<bool> as_rows) {
    return WriterPlanner(input, tables, format).plan(as_rows);
  }
}  // namespace sluice::io
