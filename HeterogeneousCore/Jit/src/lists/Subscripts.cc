#include <algorithm>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"

namespace sluice::detail {
  namespace {
    using enum ColumnType;

    void require_whole(Term const& key) {
      require_number(key, "a subscript");
      if (is_float(key.item.value.type))
        throw Mistake("a subscript needs whole numbers or a condition, and has floats; convert with int32()");
    }

    /// Each use of a list tests its conditions again, so one that has loops of its own is stored for the event.
    Term remembered(Terms& terms, Term mask) {
      auto const holds = terms.holds(mask.item);
      if (!mask.list || mask.list->loops.size() > 1 || !terms.has_inner_loop(holds)) return mask;
      auto const& loop = mask.list->loops.front();
      Ref all = "true";
      for (auto const& condition : mask.list->conditions) all = terms.both(all, condition);
      auto const stored = terms.store("Index", {{loop}}, fmt::format("@.add({});", terms.both(all, holds)));
      if (!terms.variables_in(stored).empty()) return mask;
      mask.item.value.code = terms.formula("bool", fmt::format("{}.at({}) != 0", stored, loop.variable));
      mask.item.status.present = "true";
      return mask;
    }

    /// Only a number in the text counts from the end. In a column, -1 says that there is no such item.
    Ref place_for(Terms& terms, Loops const& list, Value const& key) {
      if (key.whole && *key.whole < 0)
        return terms.formula("std::int64_t", fmt::format("{} + {}", terms.length(list), key.code));
      return key.code;
    }
  }  // namespace

  Term masked(Terms& terms, Term const& list, Term const& mask) {
    require_list(list, "a subscript");
    require_number(mask, "a condition");
    std::array both{list, mask};
    auto result = terms.align(both);
    result.list_status.fault = terms.fault_of({both[1].item, result.list, result.list_status});
    result.item = both[0].item;
    if (auto kept = terms.holds(both[1].item); result.list && std::ranges::count(result.list->conditions, kept) == 0)
      result.list->conditions.push_back(std::move(kept));
    return result;
  }

  Term subscript(Terms& terms, Term const& list, Term const& key) {
    auto const& loops = require_list(list, "a subscript");
    require_whole(key);
    if (key.item.value.type == boolean) return masked(terms, list, remembered(terms, key));
    if (key.list && (key.item.is_bits || (key.list == loops && !is_signed_integer(key.item.value.type))))
      throw Mistake(
          "these integers may be a condition or indices; write (...) != 0 for the one, or int32(...) for the other");
    auto const& place = key.item.place;
    auto result = key;
    result.item =
        place && place->list == loops
            ? terms.item_found(list, place->found)
            : terms.item_at(
                  list, terms.formula("Index", fmt::format("as_index({})", place_for(terms, loops, key.item.value))));
    result.item.status.fault = terms.select("int", key.item.status.present, result.item.status.fault, "0");
    result.item.status = terms.combined(terms.combined(key.item.status, list.list_status), result.item.status);
    return result;
  }

  Term places_in(Terms& terms, Term const& list) {
    auto const& loops = require_list(list, "index");
    if (loops.loops.size() > 1)
      throw Mistake("combinations have no places; each has those of its items, as i, j and k");
    auto place = loops.loops.front().variable;
    if (!Terms::is_dense(loops)) {
      auto before = require_list(terms.renamed(list, "before"), "index");
      before.loops.front().end = place;
      place = terms.length(before);
    }
    return {terms.number(int64, place), loops, list.list_status};
  }

  Term slice(Terms& terms, Term const& list, std::optional<Term> const& begin, std::optional<Term> const& end) {
    auto const whole = terms.dense({list.item, require_list(list, "a slice"), list.list_status});
    auto kept = places_in(terms, whole);
    auto const place = std::exchange(kept.item, {flag(true)}).value.code;
    for (auto const& [limit, mark] : {std::pair(begin, ">="), std::pair(end, "<")}) {
      if (!limit) continue;
      require_whole(*limit);
      if (limit->list) throw Mistake("the ends of a slice are single values, and this is a list");
      auto const border = place_for(terms, require_list(whole, "a slice"), limit->item.value);
      auto const is_within = terms.formula("bool", fmt::format("order({}, {}) {} 0", place, border, mark));
      kept.item.value.code = terms.both(kept.item.value.code, is_within);
      kept.item.status = terms.combined(kept.item.status, limit->item.status);
    }
    return masked(terms, whole, kept);
  }

  Term sorted(Terms& terms, Term const& list, Term const& key) {
    require_list(list, "sort");
    require_list(key, "the key of sort");
    require_number(key, "the key of sort");
    std::array both{list, key};
    auto all = terms.align(both);
    auto const loops = require_list(all, "sort");
    if (loops.loops.size() > 1)
      throw Mistake("combinations are not stored, so they cannot be sorted; pick one with best");
    auto const& own = both[1].item;
    auto const cell = fmt::format("Keyed<{}>", cpp_name(own.value.type));
    auto const step =
        fmt::format("@.add({{{0}, {1}, {2} && {0} == {0}}});", own.value.code, variables_of(loops), own.status.present);
    // As a fold of no steps, so that it is sorted only once, however many branches need it.
    auto const stored =
        terms.fold(fmt::format("Stored<{}>", cell), {}, fmt::format("sorted({})", terms.store(cell, loops, step)), "");
    all.list_status.fault = terms.fault_of({own, loops, all.list_status});
    return terms.gathered({both[0].item, loops, all.list_status}, stored, ".index");
  }
}  // namespace sluice::detail
