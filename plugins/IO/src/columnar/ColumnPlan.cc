#include "plugins/IO/src/columnar/ColumnPlan.h"

#include "HeterogeneousCore/Table/interface/ComparedColumn.h"
#include "plugins/IO/src/columnar/BlockMaker.h"
#include "plugins/IO/src/files/TableFiles.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  ColumnPlan::ColumnPlan(std::string const& file_path, CutRules const& cut_rules, std::shared_ptr<ColumnarFile> opened)
      : rules(&cut_rules),
        path(file_path),
        file(opened ? std::move(opened) : open_columnar(path, cut_rules.layout.tree, cut_rules.text_keys)),
        catalog(*file, cut_rules.layout.renames, path),
        layout(std::make_shared<Layout>()) {
    layout->names = catalog.names();
    layout->has_header = layout->counts_rows = true;
    for (auto const& rule : rules->tables.empty() ? std::vector<TableRule>{{rules->schema.size()}} : rules->tables)
      add_table(rule);
    find_carried();
    for (auto const& [name, value] : rules->layout.nulls) {
      if (auto const field = catalog.find(name)) nulls[*field] = value;
    }
    if (!rules->layout.finds_events) return;
    find_keys();
    auto const with_lists = std::ranges::find_if(tables, [](Table const& table) { return table.lists.has_value(); });
    layout->rows_are_events =
        rules->rows_are_events
            ? *rules->rows_are_events
            : with_lists != tables.end() || (catalog.has_lists() && !rules->repeats_events && !repeats_events());
    layout->may_be_hits = layout->rows_are_events && rules->guesses_rows && with_lists == tables.end();
    if (with_lists != tables.end() && !layout->rows_are_events) {
      throw Error("{}: column {} has lists, but the job takes each row as one row of an event", path,
                  excerpt(layout->names[with_lists->lists.value_or(0)]));
    }
  }

  void ColumnPlan::add_table(TableRule const& rule) {
    auto& table = tables.emplace_back(Table{layout->fields.size(), rule.columns, std::nullopt});
    auto const first = rules->schema.begin() + std::ssize(layout->fields);
    Schema const wanted(first, first + static_cast<std::ptrdiff_t>(rule.columns));
    auto spelled = without_compared(wanted);
    for (auto& column : spelled) {
      if (auto const field = catalog.find(column.name)) column.name = layout->names[*field];
    }
    auto own = layout_under_header(layout->names, spelled, path);
    add_compared_fields(own, wanted);
    layout->fields.insert(layout->fields.end(), own.fields.begin(), own.fields.end());
    if (!rule.rows_of.empty()) {
      table.lists = catalog.find(rule.rows_of);
      if (!table.lists || !catalog[*table.lists].is_list)
        throw Error("{}: it has no lists in a column {}, as the first input has", path, excerpt(rule.rows_of));
    }
    for (std::size_t column = wanted.size(); column-- > 0;) {
      auto const field = own.fields[column];
      if (!field || !catalog[*field].is_list) continue;
      if (wanted[column].shape == ColumnShape::scalar)
        throw Error("{}: column {} has lists, but a module reads it as a single value", path,
                    excerpt(wanted[column].name));
      table.lists = field;
    }
  }

  void ColumnPlan::find_keys() {
    auto const keys = layout_under_header(layout->names, {}, path);
    auto const usable = [&](std::optional<std::size_t> field, bool is_required) {
      if (!field) return field;
      auto const& column = catalog[*field];
      bool const is_whole = column.type != ColumnType::text && column.type != ColumnType::float32 &&
                            column.type != ColumnType::float64 && column.type != ColumnType::boolean;
      if (!is_required || rules->only_copies) return is_whole && !column.is_list ? field : std::nullopt;
      if (column.is_list)
        throw Error("{}: column {} has lists, but an event has one number; rename it", path, excerpt(column.name));
      return field;
    };
    layout->event_field = usable(keys.event_field, true);
    layout->run_field = usable(keys.run_field, true);
    if (!layout->event_field) return;
    layout->file_field = usable(catalog.find(std::string(file_column)), false);
    layout->block_field = usable(catalog.find(std::string(block_column)), false);
  }

  void ColumnPlan::find_carried() {
    for (auto const& [place, column] : rules->carried) {
      auto const is_it = [&](StoredColumn const& own) {
        return own.name == column.name && own.is_whole_record == column.is_whole_record;
      };
      auto const& all = catalog.columns();
      auto field = place < all.size() && is_it(all[place]) ? place : std::ranges::find_if(all, is_it) - all.begin();
      if (field == all.size())
        field = layout_under_header(layout->names, {{column.name, column.type}}, path).fields[0].value_or(0);
      carried.push_back(field);
    }
  }

  bool ColumnPlan::repeats_events() const {
    for (std::size_t chunk = 0; layout->event_field && chunk < file->chunks; ++chunk) {
      auto const keys = read_keys(chunk);
      // Events that follow each other share a number only by rare chance.
      if (keys->lines > 0) return !keys->bad_line && 10 * keys->groups.size() <= 9 * keys->lines;
    }
    return false;
  }

  std::shared_ptr<Block> ColumnPlan::read(std::size_t chunk, std::size_t begin, std::size_t end) const {
    return make_block(*this, chunk, begin, end);
  }

  std::shared_ptr<Block> ColumnPlan::read_keys(std::size_t chunk) const { return make_groups(*this, chunk); }
}  // namespace sluice::io
