#include <algorithm>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/expression/Operations.h"
#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

namespace sluice::detail {
  namespace {
    using enum ColumnType;

    /// For an operation that can give a value in spite of a missing one. Each item knows what it lacks.
    Term guarding(Term term) {
      term.list_status.present = "true";
      return term;
    }

    /// One side that decides it is enough, so `false && missing` is false, and `true || missing` is true.
    Item apply_logic(Terms& terms, bool is_or, Item const& a, Item const& b) {
      auto const decides = [&](Item const& side) {
        auto const truth = terms.holds({side.value});
        return terms.both(side.status.present, is_or ? truth : terms.negation(truth));
      };
      auto const both_there = terms.both(a.status.present, b.status.present);
      auto const present =
          both_there == "true" ? both_there : terms.either(terms.either(decides(a), decides(b)), both_there);
      auto const fault = b.status.fault == "0" ? b.status.fault : terms.select("int", decides(a), "0", b.status.fault);
      auto const value =
          is_or ? terms.either(terms.holds(a), terms.holds(b)) : terms.both(terms.holds(a), terms.holds(b));
      return {{boolean, value}, {present, terms.worst(a.status.fault, fault)}};
    }

    Item apply_to_numbers(Terms& terms, Node const& node, std::vector<Item> const& items, Status const& status) {
      std::vector<Value> values;
      std::ranges::transform(items, std::back_inserter(values), &Item::value);
      auto const operation = apply_node(node, values);
      if (operation.fails_if == "true") throw Mistake(fmt::format("this {}", operation.failure));
      auto result = terms.number(operation.result);
      if (node.token.text == "+" && operation.result.type == boolean)
        throw Mistake("this adds two conditions; write || for either, or int32(a) + int32(b) to count them");
      result.is_bits = node.token.text == "&" && operation.result.type != boolean;
      if (operation.fails_if.empty()) return result;
      result.status.fault = terms.fault_if(terms.both(status.present, terms.formula("bool", operation.fails_if)),
                                           std::string(operation.failure));
      return result;
    }

    /// The lists need not be of one length.
    Term choose_list(Terms& terms, Item const& condition, Term const& taken, Term const& otherwise) {
      auto const where = [&](Term list, Ref const& holds) {
        list.list_status = {"true", terms.select("int", holds, list.list_status.fault, "0")};
        return masked(terms, list, {terms.number(boolean, holds)});
      };
      auto const truth = terms.holds({condition.value});
      auto chosen = join(terms,
                         std::array{where(taken, terms.holds(condition)),
                                    where(otherwise, terms.both(condition.status.present, terms.negation(truth)))},
                         false);
      chosen.list_status = terms.combined(condition.status, chosen.list_status);
      return chosen;
    }

    /// An object like that one, which has the number for each member.
    Item with_all_members(Item const& model, Item const& number) {
      auto const member = [=](std::string const& name) {
        auto const own = model.object->member(name);
        return own ? std::optional(own->object ? with_all_members(*own, number) : number) : own;
      };
      return {.object = std::make_shared<Object>(member, model.object->names)};
    }

    Item choose_object(Terms& terms, Ref const& condition, Item const& taken, Item const& otherwise, bool is_lazy) {
      auto const member = [=, &terms](std::string const& name) -> std::optional<Item> {
        auto const first = taken.object->member(name);
        auto const second = first ? otherwise.object->member(name) : std::nullopt;
        if (!first || !second) return std::nullopt;
        return choose_item(terms, condition, *first, *second, is_lazy);
      };
      auto const names = [=] {
        auto shared = taken.object->names();
        std::erase_if(
            shared, [all = otherwise.object->names()](auto const& name) { return std::ranges::count(all, name) == 0; });
        return shared;
      };
      auto const vector = [=, &terms] {
        auto const first = vector_of(terms, taken);
        auto const second = vector_of(terms, otherwise);
        auto chosen = choose_item(terms, condition, {.status = first.status}, {.status = second.status});
        chosen.value.code = terms.choice("FourVector", condition, first.value.code, second.value.code);
        return chosen;
      };
      return {.object = std::make_shared<Object>(member, names, vector)};
    }
  }  // namespace

  Item choose_item(Terms& terms, Ref const& condition, Item const& taken, Item const& otherwise, bool is_lazy) {
    if (!taken.object != !otherwise.object) throw Mistake("this chooses between an object and a number");
    Item chosen;
    if (taken.object) {
      chosen = choose_object(terms, condition, taken, otherwise, is_lazy);
      if (!taken.row.empty() && !otherwise.row.empty())
        chosen.row = terms.select("std::int64_t", condition, taken.row, otherwise.row);
    } else {
      auto const type = common_type(taken.value, otherwise.value);
      auto const first = terms.number(type, code_as(taken.value, type)).value.code;
      auto const second = terms.number(type, code_as(otherwise.value, type)).value.code;
      chosen.value = {type, is_lazy ? terms.choice(cpp_name(type), condition, first, second)
                                    : terms.select(cpp_name(type), condition, first, second)};
    }
    chosen.status = {terms.select("bool", condition, taken.status.present, otherwise.status.present),
                     terms.select("int", condition, taken.status.fault, otherwise.status.fault)};
    return chosen;
  }

  Term map_items(Terms& terms, std::vector<Term> operands,
                 std::function<Item(std::vector<Item> const&, Status const&)> const& make) {
    auto result = terms.align(operands);
    std::vector<Item> items;
    Status status;
    for (auto& [item, list, unused] : operands) {
      // As in Awkward, a list that is computed from a missing single value is missing as a whole.
      if (result.list && !list && terms.variables_in(item.status.present).empty())
        result.list_status.present = terms.both(result.list_status.present, item.status.present);
      status = terms.combined(status, item.status);
      items.push_back(item);
    }
    result.item = make(items, status);
    result.item.status = terms.combined(status, result.item.status);
    return result;
  }

  Term apply_to_items(Terms& terms, Node const& node, std::vector<Term> operands) {
    auto const& mark = node.token.text;
    bool const chooses = mark == "?" || mark == "where";
    if (!chooses && mark != "&&" && mark != "||") {
      return map_items(terms, std::move(operands), [&](std::vector<Item> const& items, Status const& status) {
        if (std::ranges::none_of(items, [](Item const& item) { return item.object != nullptr; }))
          return apply_to_numbers(terms, node, items, status);
        if (mark != "delta_phi") return apply_to_objects(terms, node, items);
        auto angles = items;
        for (auto& angle : angles) angle = angle.object ? member_of(terms, angle, "phi") : angle;
        auto apart = apply_to_numbers(terms, node, angles, status);
        apart.status = terms.combined(angles[0].status, angles[1].status);
        return apart;
      });
    }
    if (chooses && !operands[0].list && operands[1].list && operands[2].list && operands[1].list != operands[2].list) {
      require_number(operands[0], excerpt(mark));
      return choose_list(terms, operands[0].item, operands[1], operands[2]);
    }
    auto result = guarding(terms.align(operands));
    require_number(operands[0], excerpt(mark));
    auto const& first = operands[0].item;
    if (chooses) {
      result.item = choose_item(terms, terms.holds({first.value}), operands[1].item, operands[2].item);
      result.item.status.fault = terms.select("int", first.status.present, result.item.status.fault, "0");
      result.item.status = terms.combined(first.status, result.item.status);
    } else {
      require_number(operands[1], excerpt(mark));
      result.item = apply_logic(terms, mark == "||", first, operands[1].item);
    }
    return result;
  }

  Term fill_none(Terms& terms, Term const& value, Term const& stand_in) {
    std::array both{value, stand_in};
    auto result = guarding(terms.align(both));
    auto own = both[0].item;
    auto const status = std::exchange(own.status, {});
    result.item = choose_item(terms, status.present, own,
                              own.object && !stand_in.item.object ? with_all_members(own, both[1].item) : both[1].item);
    result.item.status.fault = terms.worst(status.fault, result.item.status.fault);
    return result;
  }

  Term is_none(Terms& terms, Term term) {
    auto const status = term.item.status;
    term.item = {{boolean, terms.negation(status.present)}, {"true", status.fault}};
    return guarding(std::move(term));
  }
}  // namespace sluice::detail
