#include "plugins/IO/src/columnar/Catalog.h"

#include <map>
#include <set>

namespace sluice::io {
  namespace {
    std::string last_name(StoredColumn const& column) { return column.member.substr(column.member.rfind('.') + 1); }

    std::string with_underscores(std::string name) {
      std::ranges::replace(name, '.', '_');
      return name;
    }

    std::string prefix_of(StoredColumn const& column) {
      if (!column.record.empty()) return column.record;
      auto const end = column.name.find('_');
      return end == std::string::npos ? "" : column.name.substr(0, end);
    }
  }  // namespace

  Catalog::Catalog(ColumnarFile const& file, Renames const& renames, std::string const& path) : columns_(file.columns) {
    std::map<std::string, int> uses;
    std::set<std::string> records_of_lists;
    for (auto const& column : columns_) {
      places_.try_emplace(column.is_whole_record ? "" : column.name, names_.size());
      names_.push_back(column.is_whole_record ? "" : column.name);
      ++uses[column.member.empty() ? names_.back() : last_name(column)];
      if (column.is_list && !column.member.empty()) records_of_lists.insert(column.record);
    }
    places_.erase("");
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      auto const& column = columns_[place];
      if (column.member.empty()) continue;
      places_.try_emplace(with_underscores(column.name), place);
      if (!column.is_list || uses[last_name(column)] > 1 || last_name(column).empty()) continue;
      places_.try_emplace(last_name(column), place);
      if (records_of_lists.size() == 1) names_[place] = last_name(column);
    }
    if (!renames.empty()) {
      auto spelled = renames;
      for (auto& [from, to] : spelled) from = find(from) ? names_[places_[from]] : from;
      auto const before = std::exchange(names_, renamed(names_, spelled, path));
      std::erase_if(places_, [&](auto const& entry) { return names_[entry.second] != before[entry.second]; });
      for (std::size_t place = 0; place < columns_.size(); ++place) {
        if (names_[place] == before[place]) continue;
        places_[names_[place]] = place;
        columns_[place].record = columns_[place].member = "";
      }
    }
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      auto& column = columns_[place];
      if (!column.is_whole_record) column.name = names_[place];
      if (!column.is_list || !column.counter.empty()) continue;
      auto const likely = likely_counter(place);
      auto counter = find(likely);
      if (!counter && !likely.empty()) counter = find(std::string("N") + likely.substr(1));
      if (counter && !columns_[*counter].is_list) column.counter = names_[*counter];
    }
  }

  std::optional<std::size_t> Catalog::find(std::string const& name) const {
    auto const found = places_.find(name);
    return found == places_.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<std::pair<std::size_t, std::string>> Catalog::members_of(std::string const& collection) const {
    std::vector<std::pair<std::size_t, std::string>> members;
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      auto const& column = columns_[place];
      auto const name = column.record.empty() ? names_[place] : column.record + "." + column.member;
      if (name.size() > collection.size() + 1 && name.starts_with(collection) &&
          (name[collection.size()] == '_' || name[collection.size()] == '.')) {
        members.emplace_back(place, name.substr(collection.size() + 1));
      }
    }
    return members;
  }

  std::vector<std::string> Catalog::collections() const {
    std::vector<std::string> all;
    std::set<std::string> seen{""};
    for (auto const& column : columns_) {
      if (column.is_list && seen.insert(prefix_of(column)).second) all.push_back(prefix_of(column));
    }
    return all;
  }

  std::string Catalog::likely_counter(std::size_t place) const {
    auto const& column = columns_[place];
    if (!column.is_list || !column.counter.empty()) return column.counter;
    // A list within a record is no collection of the record's name.
    return !column.record.empty() || prefix_of(column).empty() ? "" : "n" + prefix_of(column);
  }

  bool Catalog::has_lists() const {
    return std::ranges::any_of(columns_,
                               [](auto const& column) { return column.is_list && column.unreadable.empty(); });
  }
}  // namespace sluice::io
