#include <algorithm>

#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"

namespace sluice::detail {
  namespace {
    using enum ColumnType;

    constexpr std::array item_names{"a", "b", "c"};
    constexpr std::array place_names{"i", "j", "k"};

    /// The same object with one more member, which hides any other of that name.
    Item with_member(Item item, std::string const& added, Item const& value) {
      if (!item.object) return item;
      auto object = *item.object;
      object.member = [=, before = object.member](std::string const& name) {
        return name == added ? value : before(name);
      };
      object.names = [=, before = object.names] {
        auto names = before();
        if (std::ranges::count(names, added) == 0) names.push_back(added);
        return names;
      };
      item.object = std::make_shared<Object>(std::move(object));
      return item;
    }

    /// An item is in many combinations, so its four-vector is worked out once, and only if there are `least` items.
    Term with_stored_vectors(Terms& terms, Term term, std::size_t least) {
      if (!term.item.object) return term;
      auto object = *term.item.object;
      object.vector = [&terms, least, item = term.item, list = require_list(term, "this")] {
        auto vector = vector_of(terms, item);
        auto const& loop = list.loops.front();
        auto const end = terms.formula("Index", fmt::format("{0} < {1} ? 0 : {0}", loop.end, least));
        auto const stored =
            terms.store("FourVector", {{{loop.variable, "0", end}}}, fmt::format("@.add({});", vector.value.code));
        vector.value.code = terms.formula("FourVector", fmt::format("{}.at({})", stored, loop.variable));
        return vector;
      };
      term.item.object = std::make_shared<Object>(std::move(object));
      return term;
    }

    /// Whether the first list's present item comes before the second's, where both are the same list.
    Ref comes_before(Terms& terms, Loops const& first, Loops const& second) {
      Ref result = "false";
      for (auto depth = first.loops.size(); depth-- > 0;) {
        result = terms.formula("bool", fmt::format("{0} != {1} ? {0} < {1} : {2}", first.loops[depth].variable,
                                                   second.loops[depth].variable, result));
      }
      return result;
    }

    Item combination_of(Terms& terms, std::vector<Term> const& parts) {
      std::vector<Item> items;
      std::ranges::transform(parts, std::back_inserter(items), &Term::item);
      bool const are_objects = std::ranges::all_of(items, [](Item const& item) { return item.object != nullptr; });
      auto all = are_objects
                     ? sum_of_objects(terms, items)
                     : Item{.object = std::make_shared<Object>([](auto const&) { return std::optional<Item>(); },
                                                               [] { return std::vector<std::string>(); })};
      for (std::size_t place = 0; place < parts.size(); ++place) {
        all = with_member(all, item_names[place], items[place]);
        if (auto const& list = require_list(parts[place], "this"); list.loops.size() == 1)
          all = with_member(all, place_names[place], terms.number(int64, variables_of(list)));
      }
      return all;
    }
  }  // namespace

  Term join(Terms& terms, std::span<Term const> lists, bool adds_origin) {
    std::vector<Term> parts;
    std::vector<Ref> starts{"0"};
    std::vector<int> bound;
    Status status;
    for (auto const& list : lists) {
      auto const& part = parts.emplace_back(terms.dense({list.item, require_list(list, "join"), list.list_status}));
      auto const& loop = require_list(part, "join").loops.front();
      starts.push_back(terms.formula("Index", fmt::format("{} + {}", starts.back(), loop.end)));
      std::ranges::copy(terms.find(loop.variable)->bound, std::back_inserter(bound));
      status = terms.combined(status, part.list_status);
    }
    auto const place = terms.variable("joined up to " + starts.back(), bound);
    Item item;
    for (auto number = parts.size(); number-- > 0;) {
      auto const own_place = terms.formula("Index", fmt::format("{} - {}", place, starts[number]));
      auto own = terms.substitute(parts[number].item, {{variables_of(require_list(parts[number], "join")), own_place}});
      if (adds_origin) own = with_member(own, "origin", terms.number(int32, std::to_string(number)));
      item = number + 1 == parts.size()
                 ? own
                 : choose_item(terms, terms.formula("bool", fmt::format("{} < {}", place, starts[number + 1])), own,
                               item, true);
    }
    return {item, Loops{{{place, "0", starts.back()}}}, status};
  }

  Term combinations(Terms& terms, std::span<Term const> lists, std::span<std::size_t const> names) {
    std::vector<Term> parts;
    Loops all;
    Status status;
    for (auto const& list : lists) {
      bool const is_simple = require_list(list, "a combination").loops.size() == 1;
      auto const copies = std::ranges::count(names, names[parts.size()]);
      auto part = terms.renamed(is_simple ? with_stored_vectors(terms, terms.dense(list), copies) : list,
                                item_names[parts.size()]);
      auto own = require_list(part, "this");
      for (auto earlier = parts.size(); earlier-- > 0;) {
        if (names[earlier] != names[parts.size()] || lists[earlier].list != list.list) continue;
        auto const& before = require_list(parts[earlier], "this");
        if (is_simple) own.loops.front().begin = terms.formula("Index", variables_of(before) + " + 1");
        if (!is_simple) own.conditions.push_back(comes_before(terms, before, own));
        break;
      }
      // The last items can start no combination, and most events have too few for any.
      if (auto const later = std::ranges::count(names.subspan(parts.size() + 1), names[parts.size()]);
          is_simple && later > 0)
        own.loops.front().end = terms.formula("Index", fmt::format("{} - {}", own.loops.front().end, later));
      std::ranges::copy(own.loops, std::back_inserter(all.loops));
      std::ranges::copy(own.conditions, std::back_inserter(all.conditions));
      status = terms.combined(status, part.list_status);
      parts.push_back(std::move(part));
    }
    return {combination_of(terms, parts), all, status};
  }

  Term nearest(Terms& terms, Term const& from, Term const& among) {
    require_list(among, "the second argument of nearest");
    if (!from.item.object || !among.item.object)
      throw Mistake("nearest needs objects that have eta and phi, and has numbers");
    auto const others = terms.renamed(among, "nearest");
    auto score = delta_r_squared(terms, {from.item, others.item});
    // An item is not its own neighbour. One that was computed is known only by its loops.
    auto const& own = require_list(among, "nearest");
    if (!from.item.row.empty() && !others.item.row.empty()) {
      score.status.present = terms.both(score.status.present,
                                        terms.formula("bool", fmt::format("{} != {}", from.item.row, others.item.row)));
    } else if (from.list && from.list->loops == own.loops) {
      auto const& other = require_list(others, "nearest");
      score.status.present = terms.both(score.status.present,
                                        terms.either(comes_before(terms, own, other), comes_before(terms, other, own)));
    }
    auto result = from;
    result.item = best(terms, others, {score, others.list}).item;
    return result;
  }
}  // namespace sluice::detail
