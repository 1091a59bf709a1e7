#include "HeterogeneousCore/Jit/src/analysis/SourceTables.h"

namespace sluice::detail {
  namespace {
    /// Lists share a table if they share a counter, or without one all of their name but its last part.
    std::string collection_of(EventColumn const& column) {
      if (column.rows.empty()) return {};
      auto const& counter = column.counter;
      if (counter.empty())
        return column.path.substr(0, column.path.rfind('_') == 0 ? std::string::npos : column.path.rfind('_'));
      return is_within(column.path, counter.substr(1)) ? counter.substr(1) : "counted by " + counter;
    }
  }  // namespace

  SourceTables::SourceTables(CollectionSource* source) : source_(source) {
    auto const all = source ? source->event_columns() : std::nullopt;
    if (!all) return;
    has_events_ = true;
    for (auto const& column : *all) {
      auto const collection = collection_of(column);
      columns_->push_back({column.name, column.path, collection});
      collections_.try_emplace(column.path, collection);
      collections_.try_emplace(with_underscores(column.name), collection);
      tables_.try_emplace(collection, column.rows, column.counter.empty() ? "n" + collection : column.counter);
    }
  }

  bool SourceTables::has(std::string const& name) const {
    auto const next = collections_.upper_bound(name + '_');
    return collections_.contains(name) || (next != collections_.end() && is_within(next->first, name));
  }

  void SourceTables::connect(FusedModule& fused, std::string const& collection) {
    auto& table = tables_.at(collection);
    if (table.reference.empty())
      table.reference =
          "source." +
          source_->add_table({.collection = {}, .rows = table.rows, .scalars = {}, .is_for_analysis = true}).name;
    fused.add_input({collection.empty() ? InputTable::Kind::single_values : InputTable::Kind::collection, collection,
                     table.counter},
                    table.reference);
  }

  void SourceTables::connect(FusedModule& fused, Reach const& reach) {
    std::set<std::string> wanted;
    for (auto const& name : reach.names) {
      if (auto const column = collections_.find(name); column != collections_.end()) {
        wanted.insert(column->second);
        continue;
      }
      // Reading a list costs its time even if no expression needs it, so take only those of members that are named.
      bool const has_own = tables_.contains(name);
      for (auto member = collections_.upper_bound(name + '_');
           member != collections_.end() && is_within(member->first, name); ++member) {
        auto const& [path, collection] = *member;
        auto const own = path.substr(name.size() + 1);
        if (!has_own || collection == name || reach.takes_all_members || reach.members.contains(own) ||
            reach.members.contains(own.substr(0, own.find('_'))))
          wanted.insert(collection);
      }
      // A writer has the counter of a collection that is replaced in its own type.
      if (has_own && reach.takes_all_members) wanted.emplace();
    }
    if (wanted.empty() && fused.module().inputs.empty()) wanted.emplace();
    for (auto const& collection : wanted) connect(fused, collection);
  }
}  // namespace sluice::detail
