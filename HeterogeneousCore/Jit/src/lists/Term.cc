#include "HeterogeneousCore/Jit/src/lists/Term.h"

#include <algorithm>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/expression/Operations.h"

namespace sluice::detail {
  void require_number(Term const& term, std::string_view user) {
    if (term.item.object)
      throw Mistake(fmt::format("{} needs numbers, and has objects; name a member, as in Jet.pt", user));
  }

  Loops const& require_list(Term const& term, std::string_view user) {
    if (!term.list) throw Mistake(fmt::format("{} needs a list, and has one value for each event", user));
    return *term.list;
  }

  std::string variables_of(Loops const& list) {
    std::string text;
    for (auto const& loop : list.loops) text += (text.empty() ? "" : ", ") + loop.variable;
    return text;
  }

  Item Terms::number(Value value, Status status) {
    bool const is_literal = value.whole || value.fraction || value.code == "true" || value.code == "false";
    if (!is_literal) value.code = formula(cpp_name(value.type), std::move(value.code));
    return {std::move(value), std::move(status)};
  }

  Ref Terms::holds(Item const& item) {
    return both(item.status.present, number(ColumnType::boolean, truth_of(item.value)).value.code);
  }

  Status Terms::combined(Status const& a, Status const& b) {
    return {both(a.present, b.present), worst(a.fault, b.fault)};
  }

  Ref Terms::fault_if(Ref const& condition, std::string const& cause) {
    auto const message = fmt::format("{} {}", subject, cause);
    auto const place = std::ranges::find(fault_messages_, message) - fault_messages_.begin();
    if (place == std::ssize(fault_messages_)) fault_messages_.push_back(message);
    return select("int", condition, std::to_string(place + 1), "0");
  }

  Ref Terms::fault_of(Term const& term) {
    auto const& own = term.item.status.fault;
    if (!term.list || own == "0") return worst(term.list_status.fault, own);
    return worst(term.list_status.fault, fold("int", *term.list, "0", fmt::format("@ = max<int>(@, {});", own)));
  }

  std::optional<Item> Terms::member(Item const& item, std::string const& name) {
    auto found = item.object->member(name);
    if (!found) return found;
    found->status = {both(item.status.present, found->status.present),
                     worst(item.status.fault, select("int", item.status.present, found->status.fault, "0"))};
    return found;
  }

  Item Terms::substitute(Item item, Bindings const& bindings) {
    for (auto* const ref : {&item.value.code, &item.status.present, &item.status.fault, &item.row})
      *ref = substitute(*ref, bindings);
    item.place.reset();
    if (auto const before = item.object) {
      auto const member = [=, this](std::string const& name) {
        auto const found = before->member(name);
        return found ? std::optional(substitute(*found, bindings)) : std::nullopt;
      };
      Object after{member, before->names};
      if (before->vector) after.vector = [=, this] { return substitute(before->vector(), bindings); };
      item.object = std::make_shared<Object>(std::move(after));
    }
    return item;
  }

  Term Terms::renamed(Term term, std::string_view key) {
    auto const& list = require_list(term, key);
    Bindings twins;
    for (auto const& loop : list.loops) twins[loop.variable] = twin(loop.variable, key);
    return {substitute(std::move(term.item), twins), substitute(list, twins), term.list_status};
  }

  Term Terms::gathered(Term term, Ref const& stored, std::string_view field) {
    auto const before = require_list(term, "this").loops.front().variable;
    auto const place = variable("place in " + stored, find(before)->bound);
    auto const index = formula("Index", fmt::format("{}.at({}){}", stored, place, field));
    return {substitute(std::move(term.item), {{before, index}}),
            Loops{{{place, "0", formula("Index", stored + ".size")}}}, term.list_status};
  }

  Term Terms::dense(Term term) {
    auto list = require_list(term, "this");
    if (is_dense(list)) return term;
    if (list.loops.size() > 1)
      throw Mistake("combinations are not stored, so they can only be cut, reduced or picked from, as with best");
    auto const last = list.conditions.back();
    list.conditions.pop_back();
    auto const step = fmt::format("@.add_if({}, {});", last, variables_of(list));
    return gathered(std::move(term), store("Index", list, step), "");
  }

  Ref Terms::length(Loops const& list) { return is_dense(list) ? list.loops.front().end : count(list); }

  Item Terms::item_found(Term const& term, Ref const& found) {
    Bindings indices;
    for (auto const& loop : require_list(term, "this").loops) {
      auto index = formula("Index", fmt::format("{}.indices[{}]", found, indices.size()));
      indices[loop.variable] = std::move(index);
    }
    auto item = substitute(term.item, indices);
    auto const is_there = formula("bool", found + ".place >= 0");
    item.status = {both(is_there, item.status.present), select("int", is_there, item.status.fault, "0")};
    return item;
  }

  Item Terms::item_at(Term const& term, Ref const& place) {
    if (auto const& list = require_list(term, "a subscript"); is_dense(list)) {
      auto const& loop = list.loops.front();
      auto item = substitute(term.item, {{loop.variable, place}});
      auto const is_there = formula("bool", fmt::format("({0} >= 0) & ({0} < {1})", place, loop.end));
      item.status = {both(is_there, item.status.present), select("int", is_there, item.status.fault, "0")};
      return item;
    }
    auto const searched = renamed(term, "searched");
    auto const& list = require_list(searched, "a subscript");
    auto const step = fmt::format("@.offer(@.seen == {}, {});", place, variables_of(list));
    return item_found(searched, fold(fmt::format("Found<{}>", list.loops.size()), list, "{}", step, "@.place < 0"));
  }

  Term Terms::align(std::span<Term> terms) {
    Term* leader = nullptr;
    bool are_alike = true;
    for (auto& term : terms) {
      if (!term.list) continue;
      are_alike = are_alike && (!leader || leader->list == term.list);
      if (!leader || (is_dense(*term.list) && !is_dense(require_list(*leader, "this")))) leader = &term;
    }
    if (!leader) return {};
    if (!are_alike) *leader = dense(*leader);
    auto const list = require_list(*leader, "this");
    Term all{{}, list};
    for (auto& term : terms) all.list_status = combined(all.list_status, term.list_status);
    for (auto& term : terms) {
      if (!term.list || term.list == list) continue;
      auto const other = dense(term);
      auto const& own = require_list(other, "this").loops.front();
      auto const differ = formula("bool", fmt::format("{} != {}", own.end, length(list)));
      all.list_status.fault = worst(
          all.list_status.fault, fault_if(both(all.list_status.present, differ), "matches lists whose lengths differ"));
      term = {substitute(other.item, {{own.variable, variables_of(list)}}), list, other.list_status};
    }
    return all;
  }
}  // namespace sluice::detail
