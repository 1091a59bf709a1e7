#include <algorithm>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"

namespace sluice::detail {
  namespace {
    using enum ColumnType;

    Loops only_where(Loops list, Ref const& condition) {
      if (condition != "true") list.conditions.push_back(condition);
      return list;
    }

    Item count(Terms& terms, Loops const& list, Item const& item) {
      if (item.is_bits) throw Mistake("this would count all items; write (...) != 0 to count those that have the bits");
      bool const is_condition = !item.object && item.value.type == boolean;
      return terms.number(int64,
                          terms.length(only_where(list, is_condition ? terms.holds(item) : item.status.present)));
    }

    /// In the order of the list, so the bits are the same everywhere.
    Item total(Terms& terms, Loops const& list, Item const& item, bool is_product) {
      if (item.object) {
        return as_object(terms, [=, &terms] {
          auto const own = vector_of(terms, item);
          auto const sum = terms.fold("FourVector", only_where(list, own.status.present), "{}",
                                      fmt::format("@ = @.plus({});", own.value.code));
          return Item{{float64, sum}, {"true", terms.fault_of({own, list})}};
        });
      }
      auto const own = item.value.type;
      auto const type = is_float(own) ? float64 : own == uint64 ? uint64 : int64;
      return {{type,
               terms.fold(cpp_name(type), only_where(list, item.status.present), is_product ? "1" : "0",
                          fmt::format("@ = {}(@, {});", is_product ? "multiply" : "add", code_as(item.value, type)))}};
    }

    Item any(Terms& terms, Loops const& list, Ref const& holds) {
      if (auto const cut = only_where(list, holds); terms.is_plain_cut(cut))
        return terms.number(boolean, terms.count(cut) + " > 0");
      return {{boolean, terms.fold("bool", list, "false", fmt::format("@ = {};", holds), "!@")}};
    }

    Item extreme(Terms& terms, std::string_view name, Loops const& list, Item const& item) {
      auto const type =
          fmt::format("Best<{}, {}, {}>", cpp_name(item.value.type), list.loops.size(), name.ends_with("min"));
      auto const found =
          terms.fold(type, list, "{}",
                     fmt::format("@.add({}, {}, {});", item.status.present, item.value.code, variables_of(list)));
      Status const status{terms.formula("bool", found + ".place >= 0")};
      if (!name.starts_with("arg")) return terms.number(item.value.type, found + ".score", status);
      auto place = terms.number(int64, found + ".place", status);
      place.place = {list, found};
      return place;
    }

    Item reduce_items(Terms& terms, std::string_view name, Term const& term) {
      auto const& list = require_list(term, name);
      auto const& item = term.item;
      if (name == "count") return count(terms, list, item);
      if (name != "sum") require_number(term, name);
      if (name == "sum" || name == "prod") return total(terms, list, item, name == "prod");
      if (name == "any") return any(terms, list, terms.holds(item));
      if (name != "all") return extreme(terms, name, list, item);
      auto const fails = terms.both(item.status.present, terms.negation(terms.holds({item.value})));
      return {{boolean, terms.negation(any(terms, list, fails).value.code)}};
    }
  }  // namespace

  bool is_reduction(std::string_view name) {
    constexpr std::array names{"count", "sum", "prod", "any", "all", "min", "max", "argmin", "argmax"};
    return std::ranges::count(names, name) > 0;
  }

  Item reduce(Terms& terms, std::string_view name, Term const& list) {
    auto result = reduce_items(terms, name, list);
    result.status = terms.combined({list.list_status.present, terms.fault_of(list)}, result.status);
    return result;
  }

  Term best(Terms& terms, Term const& list, Term const& score) {
    require_list(list, "best");
    require_list(score, "the score of best");
    require_number(score, "the score of best");
    std::array both{list, score};
    auto const all = terms.align(both);
    return subscript(terms, both[0], {reduce(terms, "argmin", {both[1].item, all.list, all.list_status})});
  }
}  // namespace sluice::detail
