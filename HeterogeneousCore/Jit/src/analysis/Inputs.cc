#include "HeterogeneousCore/Jit/src/analysis/Inputs.h"

#include <algorithm>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/analysis/Chain.h"
#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::detail {
  Inputs::Inputs(Terms& terms, Arguments& arguments, std::vector<InputTable> tables, std::vector<ColumnFinder> finders,
                 std::vector<SourceColumn> const& of_source)
      : terms_(terms),
        arguments_(arguments),
        tables_(std::move(tables)),
        finders_(std::move(finders)),
        used_(tables_.size()) {
    std::map<std::string, int> source_tables;
    for (int number = 0; auto const& table : tables_) {
      if (table.kind == InputTable::Kind::single_values || table.kind == InputTable::Kind::collection)
        source_tables[table.name] = number;
      ++number;
    }
    for (auto const spelling : {&SourceColumn::path, &SourceColumn::name}) {
      for (auto const& column : of_source) {
        auto const table = source_tables.find(column.collection);
        places_.try_emplace(with_underscores(column.*spelling), column.name,
                            table == source_tables.end() ? std::nullopt : std::optional(table->second),
                            column.collection);
      }
    }
    for (auto const kind : {InputTable::Kind::start, InputTable::Kind::product}) {
      for (int number = 0; number < std::ssize(tables_); ++number) {
        auto const& prefix = tables_[number].name;
        for (auto const& name : tables_[number].kind == kind ? finders_[number].names() : std::vector<std::string>()) {
          auto const path = prefix.empty() || name.empty() ? prefix + name : fmt::format("{}_{}", prefix, name);
          places_.try_emplace(with_underscores(path), name, number, fmt::format("table {}", number));
        }
      }
    }
  }

  std::ranges::subrange<Inputs::Places::const_iterator> Inputs::members_of(std::string const& name) const {
    return {places_.upper_bound(name + '_'), places_.lower_bound(name + char{'_' + 1})};
  }

  bool Inputs::has_object(std::string const& name) const {
    return !places_.contains(name) && !members_of(name).empty();
  }

  std::vector<std::string> Inputs::names() const {
    std::set<std::string> all;
    for (auto const& [name, place] : places_) all.insert({name, name.substr(0, name.find('_', 1))});
    return {all.begin(), all.end()};
  }

  std::string Inputs::stored_name(std::string const& name, bool is_list) const {
    if (auto const own = places_.find(name); own != places_.end() && own->second.collection.empty() != is_list)
      return own->second.name;
    for (auto end = name.find('_', 1); end != std::string::npos; end = name.find('_', end + 1)) {
      auto const record = name.substr(0, end) + '.';
      auto const is_alike = [&](auto const& entry) {
        return entry.second.name.starts_with(record) && entry.second.collection.empty() != is_list;
      };
      if (std::ranges::any_of(members_of(name.substr(0, end)), is_alike)) return record + name.substr(end + 1);
    }
    return name;
  }

  std::optional<Column> Inputs::counter_column(std::string const& collection) const {
    auto const table = std::ranges::find(tables_, collection, &InputTable::name);
    auto const place = table == tables_.end() || table->kind != InputTable::Kind::collection
                           ? places_.end()
                           : places_.find(table->counter);
    if (place == places_.end()) return std::nullopt;
    auto const& [name, singles, unused] = place->second;
    return singles ? finders_[*singles].find(name) : std::nullopt;
  }

  Ref Inputs::rows_of(int table) {
    auto text = arguments_.rows(table);
    if (auto const kind = tables_[table].kind; kind == InputTable::Kind::start || kind == InputTable::Kind::product)
      text += fmt::format(".counted({})", arguments_.cells({ArgumentKind::count, table}, "Index const"));
    return terms_.formula("EventRows", text);
  }

  Loops Inputs::list_of(int table) {
    auto const rows = rows_of(table);
    return lists_[table] = {
               {{terms_.variable("row of " + rows, {table}, rows), "0", terms_.formula("Index", rows + ".size")}}};
  }

  std::optional<int> Inputs::table_with(Loops const& list) const {
    auto const found = std::ranges::find_if(lists_, [&](auto const& entry) { return entry.second == list; });
    return found == lists_.end() ? std::nullopt : std::optional(found->first);
  }

  std::optional<Term> Inputs::column(std::string const& name, int table) {
    auto const found = finders_[table].find(name);
    if (!found) return std::nullopt;
    if (found->type == ColumnType::text || found->shape == ColumnShape::links)
      throw Mistake(fmt::format("{} is {}, and expressions take only numbers", excerpt(name), describe_type(*found)));
    auto& used = used_[table];
    auto const place = find_column(used, name).value_or(used.size());
    if (place == used.size()) used.push_back({name, found->type, std::nullopt, found->shape});
    auto const type = cpp_name(found->type);
    auto const cells =
        fmt::format("{}.pointer<{} const>()", arguments_.word({ArgumentKind::column, table, place}), type);
    // Files store counters without a sign, with which `nJet - 2` would wrap around.
    if (tables_[table].kind == InputTable::Kind::single_values && !is_float(found->type) &&
        found->type != ColumnType::boolean && counts(name, name.substr(1)) && has_object(name.substr(1)))
      return Term{terms_.number(ColumnType::int64, fmt::format("static_cast<std::int64_t>({}[event])", cells))};
    if (tables_[table].kind == InputTable::Kind::single_values || found->shape == ColumnShape::scalar)
      return Term{terms_.number(found->type, cells + "[event]")};
    auto const list = list_of(table);
    return Term{{{found->type, terms_.cell(type, cells, rows_of(table), variables_of(list))}}, list};
  }

  std::optional<Term> Inputs::object(std::string const& name) {
    auto const members = members_of(name);
    if (members.empty()) return std::nullopt;
    // Its rows are those of the collection with its own name, or else of its first list.
    Place const* main = nullptr;
    for (auto const& [path, place] : members) {
      if (place.table && !place.collection.empty() && (!main || place.collection == name)) main = &place;
    }
    std::vector<std::string> names;
    for (auto const& [path, place] : members) {
      if (!main || !place.collection.empty()) names.push_back(path.substr(name.size() + 1));
    }
    auto const list = main && main->table ? std::optional(list_of(*main->table)) : std::nullopt;
    auto const member = [=, this](std::string const& own) -> std::optional<Item> {
      auto const found = find(fmt::format("{}_{}", name, with_underscores(own)));
      if (!found || !found->list || found->list == list) return found ? std::optional(found->item) : std::nullopt;
      std::array both{Term{{}, list}, *found};
      auto const all = terms_.align(both);
      both[1].item.status = terms_.combined(all.list_status, both[1].item.status);
      return both[1].item;
    };
    Term all{{.object = std::make_shared<Object>(member, [names] { return names; })}, list};
    if (list)
      all.item.row = terms_.formula(
          "std::int64_t", fmt::format("{} + {}LL", variables_of(*list), std::int64_t{main->table.value_or(0)} << 32));
    return all;
  }

  std::optional<Term> Inputs::find(std::string const& name) {
    if (auto const place = places_.find(name); place != places_.end()) {
      auto const& [own, table, collection] = place->second;
      return table ? column(own, *table) : std::nullopt;
    }
    if (auto found = object(name)) return found;
    // A table has further names: its keys, and other spellings.
    auto const start = std::ranges::find(tables_, InputTable::Kind::start, &InputTable::kind);
    return start == tables_.end() ? std::nullopt : column(name, static_cast<int>(start - tables_.begin()));
  }
}  // namespace sluice::detail
