#include "plugins/IO/src/modules/FirstFile.h"

#include <fmt/ranges.h>

#include <filesystem>

#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::io {
  namespace {
    /// Whatever is wrong with the keys is for the job to find, and so is what a row is.
    CutRules for_a_look(CutRules rules) {
      rules.only_copies = true;
      rules.rows_are_events = true;
      return rules;
    }
  }  // namespace

  FirstFile::FirstFile(std::string const& path, CutRules rules, std::shared_ptr<ColumnarFile> opened)
      : rules_(for_a_look(std::move(rules))), plan_(path, rules_, std::move(opened)) {
    auto const keys = layout_under_header(catalog().names(), {}, path);
    run_ = keys.run_field;
    event_ = keys.event_field;
  }

  std::optional<std::size_t> FirstFile::find(SourceTable const* table, std::string const& name) const {
    for (auto const* const separator : {"_", "."}) {
      if (!table || table->choice.collection.empty()) break;
      if (auto const member = catalog().find(table->choice.collection + separator + name)) return member;
    }
    if (auto const exact = catalog().find(name)) return exact;
    auto const [known, is_new] = loosely_named_.try_emplace(name);
    if (is_new)
      known->second = layout_under_header(catalog().names(), {{name, ColumnType::float64, 0}}, plan_.path).fields[0];
    return known->second;
  }

  std::string FirstFile::rows_of(std::size_t place) const {
    auto const& column = catalog()[place];
    return !column.is_list ? "" : column.counter.empty() ? column.name : column.counter;
  }

  void FirstFile::describe(SourceTable& table) const {
    auto const& collection = table.choice.collection;
    auto const& rows = table.choice.rows;
    auto const has_rows = [&](std::size_t place) {
      return catalog()[place].is_list && catalog()[place].unreadable.empty();
    };
    for (std::size_t place = 0; !rows.empty() && !table.lists && place < catalog().columns().size(); ++place) {
      if (has_rows(place) && rows_of(place) == rows) table.lists = place;
    }
    if (collection.empty()) return;
    table.members = catalog().members_of(collection);
    if (table.members.empty()) {
      auto const known = catalog().collections();
      auto const hint = suggest(collection, known);
      throw ConfigError("{} has no collection '{}'{}", plan_.path, collection,
                        hint.empty() && !known.empty() ? fmt::format("; it has {}", fmt::join(known, ", ")) : hint);
    }
    auto const first = std::ranges::find_if(table.members, [&](auto const& member) { return has_rows(member.first); });
    if (first != table.members.end()) table.lists = first->first;
  }

  Survey FirstFile::survey(SourceTable const& table, bool lists_all) const {
    // How the columns that modules name are spelled.
    std::unordered_map<std::size_t, std::string> spellings;
    Survey found{{}, std::vector<std::string>()};
    for (auto const& name : table.request.wanted) {
      auto const place = find(&table, name);
      if (!place) continue;
      spellings.try_emplace(*place, name);
      found.unlisted.push_back(name);
      found.stored.push_back({name, catalog()[*place].type});
    }
    auto const list = [&](std::size_t place, std::string const& name, bool is_listed) {
      auto const spelled = spellings.contains(place) ? spellings[place] : name;
      (is_listed ? *found.names : found.unlisted).push_back(spelled);
      found.stored.push_back({spelled, catalog()[place].type});
      if (is_key(place) || catalog()[place].is_auxiliary) found.keys.push_back(spelled);
    };
    for (auto const& [place, name] : table.members) list(place, name, true);
    for (std::size_t place = 0; place < catalog().columns().size(); ++place) {
      auto const& name = catalog().names()[place];
      bool const has_its_rows = lists_all || !catalog()[place].is_list || rows_of(place) == table.choice.rows;
      if (!name.empty()) list(place, name, table.choice.collection.empty() && has_its_rows);
    }
    return found;
  }

  bool FirstFile::starts_with_single_rows() const {
    if (!plan_.layout->event_field || file().chunks == 0) return false;
    auto const keys = plan_.read_keys(0);
    return keys->lines > 1 && keys->groups.size() == keys->lines;
  }

  bool FirstFile::is_table_of_rows() const {
    if (file().tree.empty()) return false;
    auto const counter = catalog().find(std::string(unnamed_counter));
    std::optional<std::size_t> first;
    for (std::size_t place = 0; place < catalog().columns().size(); ++place) {
      auto const& column = catalog()[place];
      // Under that counter Sluice has written events that had distinct numbers.
      if (column.is_whole_record || place == counter || (counter && is_key(place))) continue;
      if (!column.is_list || !column.unreadable.empty() || column.counter.empty()) return false;
      if (first && column.counter != catalog()[*first].counter) return false;
      first = first.value_or(place);
    }
    for (std::size_t chunk = 0; first && chunk < file().chunks; ++chunk) {
      auto const cells = file().read(chunk, {&*first, 1}).columns.front();
      if (std::ranges::adjacent_find(cells.offsets) != cells.offsets.end()) return false;
    }
    return first.has_value();
  }

  bool FirstFile::has_unlike_lists() const {
    std::optional<Cells> model;
    for (std::size_t place = 0; file().chunks > 0 && place < catalog().columns().size(); ++place) {
      if (!catalog()[place].is_list || !catalog()[place].unreadable.empty()) continue;
      auto const cells = file().read(0, {&place, 1}).columns.front();
      if (!model) model = cells;
      if (!std::ranges::equal(cells.offsets, model->offsets)) return true;
    }
    return false;
  }

  bool FirstFile::has_all_values(std::size_t place) const {
    if (!catalog()[place].unreadable.empty()) return false;
    for (std::size_t chunk = 0; chunk < file().chunks && !plan_.nulls.contains(place); ++chunk) {
      if (file().may_have_nulls(chunk, place) && file().read(chunk, {&place, 1}).columns.front().first_null_row)
        return false;
    }
    return true;
  }

  std::vector<std::string> FirstFile::fitting_names(SourceTable const& table) const {
    auto const cells_of = [&](std::size_t place) {
      return file().chunks == 0 ? Cells() : file().read(0, {&place, 1}).columns.front();
    };
    auto candidates = table.members;
    for (std::size_t place = 0; table.choice.collection.empty() && place < catalog().columns().size(); ++place)
      candidates.emplace_back(place, catalog().names()[place]);
    auto const own = table.lists ? cells_of(*table.lists) : Cells();
    std::vector<std::string> names;
    for (auto const& [place, name] : candidates) {
      auto const& column = catalog()[place];
      if (column.type == ColumnType::text || column.is_auxiliary || is_key(place) || name.empty() ||
          (column.is_list && !table.lists))
        continue;
      // Lists under different counters may be alike by chance.
      if (column.is_list && !column.counter.empty() && rows_of(place) != rows_of(table.lists.value_or(0))) continue;
      if (has_all_values(place) && (!column.is_list || std::ranges::equal(cells_of(place).offsets, own.offsets)))
        names.push_back(name);
    }
    return names;
  }

  InputSize FirstFile::estimate_size(double scale, bool rows_are_events) const {
    constexpr double usual_event_rows = 1000;
    constexpr double usual_cell_bytes = 3;
    auto const rows = file().chunks == 0 ? 0 : scale * static_cast<double>(file().rows_in(0) * file().chunks);
    if (!rows_are_events) return {run_ || event_ ? rows / usual_event_rows : scale, rows};
    auto const lists = std::ranges::count(catalog().columns(), true, &StoredColumn::is_list);
    auto const bytes = scale * static_cast<double>(std::filesystem::file_size(plan_.path));
    return {rows, lists == 0 ? rows : std::max(rows, bytes / usual_cell_bytes / static_cast<double>(lists))};
  }
}  // namespace sluice::io
