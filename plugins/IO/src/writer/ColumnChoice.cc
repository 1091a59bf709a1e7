#include "plugins/IO/src/writer/ColumnChoice.h"

#include <fnmatch.h>

#include <ranges>
#include <unordered_set>

#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::io {
  namespace {
    bool is_wildcard(std::string const& item) { return item.find_first_of("*?") != std::string::npos; }

    std::string without_dots(std::string name) {
      std::ranges::replace(name, '.', '_');
      return name;
    }

    bool matches(std::string const& pattern, std::string const& name) {
      return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
             ::fnmatch(pattern.c_str(), without_dots(name).c_str(), 0) == 0;
    }

    class ColumnChooser {
     public:
      ColumnChooser(JoinedInput const& input, std::vector<WrittenTable> const& tables)
          : input_(input), tables_(tables) {}

      ColumnChoice choose() {
        auto items = input_.chosen();
        for (std::size_t table = 0; table < tables_.size(); ++table) offer(table, !items.empty());
        for (auto const& table : tables_) hidden_.insert(table.offered->hides.begin(), table.offered->hides.end());
        std::erase_if(offers_,
                      [&](ChosenColumn const& offer) { return hidden_.contains(offer.name) && is_stored(offer); });
        for (std::size_t place = 0; place < offers_.size(); ++place) {
          // What an analysis has defined must be found under either spelling, or the file's old column would be.
          if (auto const& name = offers_[place].name;
              tables_[offers_[place].table].offered->counter && name != without_dots(name))
            by_name_[without_dots(name)].push_back(place);
          by_name_[offers_[place].name].push_back(place);
          if (offers_[place].is_member) by_name_[offers_[place].own_name].push_back(place);
        }
        auto const excludes = [&](std::string const& item) {
          return item.starts_with('!') && !by_name_.contains(item);
        };
        if (std::ranges::all_of(items, excludes)) items.insert(items.begin(), "*");
        bool has_wildcard = false;
        for (auto const& item : items) {
          has_wildcard = has_wildcard || item == "*";
          excludes(item) ? exclude(item.substr(1)) : include(item);
        }
        for (auto const& column : choice_.columns) {
          if (repeated_.contains(column.name)) choice_.repeated = column.name;
          require_own_collection(column);
        }
        if (choice_.columns.empty()) input_.refuse("no other module reads this source, so list the columns to take");
        choice_.takes_all = has_wildcard && shows_file_ && std::ranges::none_of(items, excludes);
        return std::move(choice_);
      }

     private:
      void offer(std::size_t place, bool is_asked) {
        auto const& table = tables_[place];
        auto const& offered = *table.offered;
        if (offered.only_filters) return;
        auto const* const carrier = table.carrier();
        bool const is_plain = table.table && table.table->choice.collection.empty();
        std::unordered_set<std::string> seen;
        auto const add = [&](std::string const& name, bool is_member) {
          if (seen.insert(name).second)
            offers_.push_back({place, name, is_member ? full_name(table, name) : name, is_member});
        };
        // Without `columns`, plain `source` stands for what other modules read of it, if they read any.
        bool const shows_all = is_asked || offered.is_derived || offered.names.empty() || table.source == nullptr ||
                               table.source->has_one_reader();
        shows_file_ = shows_file_ || (is_plain && shows_all);
        if (is_plain && carrier && shows_all) {
          for (std::size_t column = 0; column < carrier->catalog().columns().size(); ++column) {
            auto const& stored = carrier->catalog()[column];
            if (stored.is_whole_record || carrier->is_key(column)) continue;
            if (seen.contains(stored.name)) repeated_.insert(stored.name);
            add(stored.name, false);
          }
        } else if (is_plain && shows_all) {
          for (auto const& name : table.source->listed_names()) add(name, !table.collection.empty());
        } else if (table.table) {
          for (auto const& member : table.table->members) add(member.second, true);
        }
        for (auto const& name : offered.names) {
          // The source's own are there already, perhaps under another spelling.
          bool const is_shown = table.table && carrier && (shows_all || !is_plain) && offered.is_from_source(name) &&
                                carrier->find(table.table, name);
          if (!is_shown) add(name, !table.collection.empty());
        }
      }

      std::string full_name(WrittenTable const& table, std::string const& name) const {
        auto const& leader = tables_[table.leader];
        auto const* const carrier = leader.carrier();
        bool const is_record = carrier && !leader.table->members.empty() &&
                               !carrier->catalog()[leader.table->members.front().first].record.empty();
        return table.collection + (is_record ? "." : "_") + name;
      }

      bool is_stored(ChosenColumn const& column) const {
        return tables_[column.table].offered->is_from_source(column.own_name);
      }

      /// Whether its table has dropped some of its rows.
      bool is_cut(ChosenColumn const& column) const {
        auto const& table = tables_[column.table];
        auto const* const carrier = table.carrier();
        if (!carrier || !table.offered->drops_rows || !table.table->lists || !is_stored(column)) return false;
        auto const place = carrier->find(table.table, column.own_name);
        auto const& catalog = carrier->catalog();
        return place && catalog[*place].is_list &&
               catalog.likely_counter(*place) == catalog.likely_counter(*table.table->lists);
      }

      /// A name that the configuration gives to a product must not mix it with a collection of the file.
      void require_own_collection(ChosenColumn const& column) const {
        auto const& own = tables_[column.table];
        for (auto const& table : tables_) {
          auto const& label = table.offered->label;
          if (label.empty() || own.collection == label || !own.carrier() || !is_stored(column) ||
              (table.table && table.table->choice.collection == label) || !matches(label + "_*", column.name)) {
            continue;
          }
          auto const place = own.carrier()->find(own.table, column.own_name);
          if (place && own.carrier()->catalog()[*place].is_list) {
            input_.refuse(fmt::format("'{}' of the file would join the new collection '{}'; give that another name",
                                      column.name, label));
          }
        }
      }

      /// What a module makes goes before a column of the same name in a file, rows that were cut before all rows, and
      /// a later input before an earlier.
      ChosenColumn best_of(std::vector<std::size_t> const& places, std::string const& name) const {
        std::optional<ChosenColumn> made;
        for (auto const place : places) {
          auto const& offer = offers_[place];
          if (is_stored(offer)) continue;
          auto const take = [&](ChosenColumn const& column) {
            return tables_[column.table].offered->take(column.own_name);
          };
          if (made && take(*made) != take(offer))
            input_.refuse(fmt::format("two of its inputs have a column '{}'; name a collection, as in \"Muon={}\"",
                                      name, tables_[offer.table].offered->reference));
          made = offer;
        }
        if (made) return *made;
        auto best = offers_[places.back()];
        for (auto const place : places) {
          auto const& offer = offers_[place];
          if (!is_cut(offer)) continue;
          auto const& ours = *tables_[offer.table].offered;
          auto const& theirs = *tables_[best.table].offered;
          if (is_cut(best) && best.name == offer.name && ours.rows != theirs.rows) {
            input_.refuse(
                fmt::format("'{}' and '{}' have different rows of '{}'; let one read the other, or name a "
                            "collection, as in \"Good={}\"",
                            ours.reference, theirs.reference, name, theirs.reference));
          }
          if (!is_cut(best)) best = offer;
        }
        return best;
      }

      void add(ChosenColumn column) {
        if (taken_.insert(column.name).second) {
          choice_.columns.push_back(std::move(column));
        } else if (column.is_listed &&
                   std::ranges::find(choice_.columns, column.name, &ChosenColumn::name)->is_listed) {
          input_.refuse(fmt::format("it names '{}' twice", column.name));
        }
      }

      bool add_matches(std::string const& pattern) {
        bool has_any = false;
        for (auto const& offer : offers_) {
          if (!matches(pattern, offer.name)) continue;
          has_any = true;
          if (!taken_.contains(offer.name)) add(best_of(by_name_[offer.name], offer.name));
        }
        return has_any;
      }

      void include(std::string const& item) {
        if (auto const named = by_name_.find(item); named != by_name_.end() && item != "*") {
          auto column = best_of(named->second, item);
          column.is_member = column.is_member && column.name == item;
          column.name = item;
          column.is_listed = true;
          return add(std::move(column));
        }
        if (is_wildcard(item)) {
          if (add_matches(item) || item == "*") return;
        } else if (add_unlisted(item) || add_matches(item + "_*")) {
          return;
        }
        // Expressions spell the column Jet_pt as Jet.pt too.
        if (auto const plain = without_dots(item); plain != item && (is_wildcard(plain) || by_name_.contains(plain)))
          return include(plain);
        std::vector<std::string> known;
        std::ranges::transform(offers_, std::back_inserter(known), &ChosenColumn::name);
        input_.refuse(fmt::format("none of its inputs has a column '{}'{}", item, suggest(item, known)));
      }

      /// One of the source's that is spelled in another way, or whose header is not known yet.
      bool add_unlisted(std::string const& name) {
        if (std::ranges::count(hidden_, without_dots(name), without_dots) > 0) return false;
        for (auto place = tables_.size(); place-- > 0;) {
          auto const& table = tables_[place];
          if (!table.offered->is_from_source(name)) continue;
          auto const* const carrier = table.carrier();
          if (carrier ? !carrier->find(table.table, name) : !table.offered->take(name)) continue;
          add({place, name, name, false, true});
          return true;
        }
        return false;
      }

      void exclude(std::string const& pattern) {
        auto const is_excluded = [&](ChosenColumn const& column) {
          return (matches(pattern, column.name) || matches(pattern + "_*", column.name)) &&
                 taken_.erase(column.name) > 0;
        };
        if (std::erase_if(choice_.columns, is_excluded) == 0 && !is_wildcard(pattern))
          input_.refuse(fmt::format("'!{}' leaves nothing out", pattern));
      }

      JoinedInput const& input_;
      std::vector<WrittenTable> const& tables_;
      std::vector<ChosenColumn> offers_;
      std::unordered_map<std::string, std::vector<std::size_t>> by_name_;
      bool shows_file_ = false;
      std::unordered_set<std::string> hidden_;
      std::unordered_set<std::string> taken_;
      std::unordered_set<std::string> repeated_;
      ColumnChoice choice_;
    };
  }  // namespace

  std::vector<WrittenTable> written_tables(std::vector<OfferedTable> const& offered) {
    std::vector<WrittenTable> tables;
    for (auto const& one : offered) {
      auto const place = tables.size();
      auto& table = tables.emplace_back(&one, dynamic_cast<FileSource*>(one.source), nullptr, place, one.label);
      if (table.source) table.table = &table.source->table_of(*one.origin);
      if (table.table && table.collection.empty()) table.collection = table.table->choice.collection;
      if (table.table || !table.collection.empty() || place == 0 || one.counter) continue;
      table.leader = tables[place - 1].leader;
      table.collection = tables[place - 1].collection;
    }
    return tables;
  }

  ColumnChoice choose_columns(JoinedInput const& input, std::vector<WrittenTable> const& tables) {
    return ColumnChooser(input, tables).choose();
  }
}  // namespace sluice::io
