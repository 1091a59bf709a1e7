#include "HeterogeneousCore/Jit/src/analysis/Translator.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "HeterogeneousCore/Jit/src/expression/Literal.h"
#include "HeterogeneousCore/Jit/src/expression/Operations.h"
#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {

    // Through all definitions that an expression uses. It bounds the recursion.
    constexpr int deepest_nesting = 800;

    void require_count(std::string_view name, std::size_t given, std::initializer_list<std::size_t> allowed) {
      if (std::ranges::count(allowed, given) > 0) return;
      throw Mistake(fmt::format("{} takes {} argument{}, and has {}", name, fmt::join(allowed, " or "),
                                std::max(allowed) == 1 ? "" : "s", given));
    }

    bool is_same_text(Node const& a, Node const& b) {
      return &a == &b || (a.token.kind == b.token.kind && a.token.text == b.token.text && a.is_call == b.is_call &&
                          std::ranges::equal(a.operands, b.operands, is_same_text));
    }

    std::size_t first_like(Node const& node, Node const& operand) {
      return std::ranges::find_if(node.operands, std::bind_front(is_same_text, std::cref(operand))) -
             node.operands.begin();
    }

    /// Like `MET_pt` for `MET.pt`, and the first name in that. Both are empty unless the node is only names and dots.
    std::pair<std::string, std::string> path_of(Node const& node) {
      auto const& token = node.token;
      if (token.kind != Token::Kind::member) {
        bool const is_name =
            (token.kind == Token::Kind::name && !node.is_call) || token.kind == Token::Kind::quoted_name;
        return is_name ? std::pair(with_underscores(token.text), with_underscores(token.text)) : std::pair("", "");
      }
      auto [path, first] = path_of(node.operands.front());
      return {path.empty() ? "" : path + "_" + with_underscores(token.text), first};
    }
  }  // namespace

  std::string exact_text(double number) {
    if (std::isfinite(number)) return fmt::format("{:a}", number);
    return std::isnan(number) ? "detail::not_a_number" : number > 0 ? "detail::infinity" : "-detail::infinity";
  }

  std::string ConstantTables::name_for(std::vector<double> const& numbers) {
    std::string text;
    for (double const number : numbers) text += exact_text(number) + ",";
    auto const [known, is_new] = names_.try_emplace(text, fmt::format("table{}", names_.size()));
    if (is_new) declarations_ += fmt::format("SLUICE_CONSTANT_TABLE double {}[] = {{{}}};\n", known->second, text);
    return known->second;
  }

  EventTranslator::EventTranslator(Terms& terms, Arguments& arguments, Inputs& inputs, ConstantTables& tables)
      : terms_(terms),
        arguments_(arguments),
        inputs_(inputs),
        tables_(tables),
        scopes_(terms, inputs, std::bind_front(&EventTranslator::translate, this)) {}

  Term EventTranslator::translate(Expression const& expression, AnalysisStep const* step, Scope const& scope) {
    auto const outer = terms_.subject;
    auto term = visit(expression.syntax().root, {&expression.syntax(), step, scope});
    terms_.subject = outer;
    return term;
  }

  Term EventTranslator::visit(Node const& node, Context const& context) {
    try {
      if (++depth_ > deepest_nesting)
        throw Mistake(fmt::format("more than {} operations follow from one another", deepest_nesting));
      name_subject(node, context);
      auto term = dispatch(node, context);
      --depth_;
      return term;
    } catch (Mistake const& mistake) {
      context.syntax->fail(node.token.place, mistake.what());
    }
  }

  void EventTranslator::name_subject(Node const& node, Context const& context) {
    terms_.subject = fmt::format("{}: {}", context.syntax->origin, excerpt(context.syntax->text_at(node.place)));
  }

  std::vector<Term> EventTranslator::visit_operands(Node const& node, Context const& context) {
    std::vector<Term> operands;
    operands.reserve(node.operands.size());
    for (auto const& operand : node.operands) {
      // A list that is named again must have the same loops.
      auto const first = first_like(node, operand);
      operands.push_back(first < operands.size() ? operands[first] : visit(operand, context));
    }
    name_subject(node, context);
    return operands;
  }

  Term EventTranslator::dispatch(Node const& node, Context const& context) {
    auto const& token = node.token;
    if (node.is_call) return call(node, context);
    if (token.kind == Token::Kind::member) return member(node, context);
    if (token.kind == Token::Kind::generator) return generator(node, context, "");
    if (node.operands.empty()) return leaf(token, context);
    if (token.text == ":") return slice_of(node, context);
    auto operands = visit_operands(node, context);
    return token.text == "[" ? subscript(terms_, operands[0], operands[1])
                             : apply_to_items(terms_, node, std::move(operands));
  }

  std::optional<Term> EventTranslator::find(std::string const& name, Context const& context) {
    if (auto const variable = context.variables.find(name); variable != context.variables.end())
      return Term{variable->second};
    auto const& constants = context.step->constants;
    auto const entry = std::ranges::find(constants, name, &Entry::name);
    auto found = scopes_.find(context.scope, with_underscores(name));
    if (entry == constants.end()) return found;
    if (found) entry->reject("a column has the same name");
    if (auto const* const is_set = std::get_if<bool>(&entry->value)) return Term{{flag(*is_set)}};
    if (auto const* const whole = std::get_if<std::int64_t>(&entry->value)) return Term{{Value::of_whole(*whole)}};
    auto const* const fraction = std::get_if<double>(&entry->value);
    if (!fraction) entry->reject("it must be a number, true or false");
    auto const serial = constants_.try_emplace(&*entry, constants_.size()).first->second;
    auto const word =
        arguments_.word({Arguments::Argument::Kind::number, 0, std::bit_cast<std::uint64_t>(*fraction), {}, serial});
    return Term{terms_.number({ColumnType::float64, word + ".value<double>()", true})};
  }

  Term EventTranslator::leaf(Token const& token, Context const& context) {
    auto const& name = token.text;
    if (token.kind == Token::Kind::text) throw Mistake(std::string(text_is_no_value));
    if (token.kind == Token::Kind::whole_number || token.kind == Token::Kind::fraction) return {{literal(token)}};
    if (is_constant_name(token)) {
      if (std::ranges::count(scopes_.names(context.scope), name) == 0 && !context.variables.contains(name) &&
          std::ranges::count(context.step->constants, name, &Entry::name) == 0)
        return {{literal(token)}};
      throw Mistake(fmt::format("'{0}' is a constant, and also one of your names; write `{0}` for yours", name));
    }
    if (auto found = find(name, context)) return *std::move(found);
    throw Mistake(fmt::format("there is no column {}{}", excerpt(name), suggest(name, scopes_.names(context.scope))));
  }

  Term EventTranslator::member(Node const& node, Context const& context) {
    // A single value stays one, even if it shares its prefix with lists.
    if (auto const [path, first] = path_of(node); inputs_.has_object(first) && !context.variables.contains(first)) {
      if (auto found = scopes_.find(context.scope, path)) return *std::move(found);
    }
    auto term = std::move(visit_operands(node, context).front());
    term.item = member_of(terms_, term.item, node.token.text);
    return term;
  }

  Term EventTranslator::slice_of(Node const& node, Context const& context) {
    std::array<std::optional<Term>, 2> ends;
    auto const list = visit(node.operands[0], context);
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (node.operands[i + 1].token.kind != Token::Kind::end) ends[i] = visit(node.operands[i + 1], context);
    }
    return slice(terms_, list, ends[0], ends[1]);
  }

  Term EventTranslator::generator(Node const& node, Context const& context, std::string_view reduction) {
    auto const given = visit(node.operands[1], context);
    require_list(given, "'for'");
    auto const serial = generators_.try_emplace(&node, generators_.size()).first->second;
    auto own = terms_.renamed(given, fmt::format("generator {}", serial));
    auto const loops = require_list(own, "'for'");
    auto inner = context;
    inner.variables[node.token.text] = own.item;
    std::vector parts{visit(node.operands[0], inner)};
    if (node.operands.size() > 2) parts.push_back(visit(node.operands[2], inner));
    name_subject(node, context);

    // Any other lists in it are the outer ones: the generator runs for each of their items.
    auto outer = terms_.align(parts);
    own.item = parts[0].item;
    if (parts.size() > 1) own = masked(terms_, own, {parts[1].item, loops});
    Bindings back;
    for (std::size_t i = 0; i < loops.loops.size(); ++i)
      back[loops.loops[i].variable] = require_list(given, "'for'").loops[i].variable;
    if (outer.list && (reduction.empty() || terms_.substitute(*outer.list, back) != outer.list ||
                       terms_.substitute(outer.list_status.fault + outer.list_status.present, back) !=
                           outer.list_status.fault + outer.list_status.present)) {
      throw Mistake(
          fmt::format("this has a list for each {}; reduce that, as with any, count or sum", excerpt(node.token.text)));
    }
    if (reduction.empty())
      return {terms_.substitute(own.item, back), terms_.substitute(require_list(own, "'for'"), back), own.list_status};
    outer.item = reduce(terms_, reduction, own);
    return outer;
  }

  Term EventTranslator::call(Node const& node, Context const& context) {
    auto const& name = node.token.text;
    auto const count = node.operands.size();
    if (auto const* const lookup = Scopes::find_lookup(context.scope, name)) return look_up(*lookup, node, context);
    if (is_row_function(name, count)) {
      check_function(name, count);
      return apply_to_items(terms_, node, visit_operands(node, context));
    }
    if (name == "pairs" || name == "triples") return combine(node, context);
    if (!is_reduction(name)) return call_on_lists(name, visit_operands(node, context));
    require_count(name, count, {1});
    if (auto const& only = node.operands.front(); only.token.kind == Token::Kind::generator)
      return generator(only, context, name);
    return {reduce(terms_, name, visit_operands(node, context).front())};
  }

  Term EventTranslator::combine(Node const& node, Context const& context) {
    std::size_t const size = node.token.text == "pairs" ? 2 : 3;
    require_count(node.token.text, node.operands.size(), {1, size});
    auto lists = visit_operands(node, context);
    lists.resize(size, Term(lists.front()));
    std::vector<std::size_t> names(size);
    for (std::size_t i = 0; i < node.operands.size(); ++i) names[i] = first_like(node, node.operands[i]);
    return combinations(terms_, lists, names);
  }

  Term EventTranslator::call_on_lists(std::string const& name, std::vector<Term> const& arguments) {
    auto const count = arguments.size();
    if (name == "join") {
      if (count < 2) throw Mistake("join takes at least 2 lists");
      return join(terms_, arguments);
    }
    if (name == "p4") {
      require_count(name, count, {1, 4});
      return map_items(terms_, arguments, [&](auto const& items, auto const&) { return four_vector(terms_, items); });
    }
    if (name == "delta_r") {
      require_count(name, count, {2, 4});
      return map_items(terms_, arguments, [&](auto const& items, auto const&) {
        auto const square = delta_r_squared(terms_, items);
        return terms_.number(ColumnType::float64, fmt::format("sluice::sqrt({})", square.value.code), square.status);
      });
    }
    if (name == "sort") {
      require_count(name, count, {1, 2});
      return sorted(terms_, arguments.front(), arguments.back());
    }
    if (name == "index" || name == "is_none") {
      require_count(name, count, {1});
      return name == "index" ? places_in(terms_, arguments[0]) : is_none(terms_, arguments[0]);
    }
    require_count(name, count, {2});
    return (name == "best" ? best : name == "nearest" ? nearest : fill_none)(terms_, arguments[0], arguments[1]);
  }

  Term EventTranslator::look_up(Lookup const& lookup, Node const& node, Context const& context) {
    using Type = Lookup::Input::Type;
    auto const& name = node.token.text;
    if (node.operands.size() != lookup.inputs.size()) {
      std::vector<std::string> names;
      names.reserve(lookup.inputs.size());
      for (auto const& input : lookup.inputs) names.push_back(excerpt(input.name));
      throw Mistake(
          fmt::format("{} takes {}, and has {} arguments", name, fmt::join(names, ", "), node.operands.size()));
    }
    std::vector<std::string> texts;
    std::vector<Term> numbers;
    for (auto const& operand : node.operands) {
      auto const& [input, type] = lookup.inputs[texts.size() + numbers.size()];
      if (type == Type::text) {
        if (operand.token.kind != Token::Kind::text)
          throw Mistake(fmt::format("{} takes {} as text in quotes", name, excerpt(input)));
        texts.push_back(operand.token.text);
        continue;
      }
      require_number(numbers.emplace_back(visit(operand, context)), name);
      if (type == Type::whole && is_float(numbers.back().item.value.type))
        throw Mistake(fmt::format("{} takes {} as a whole number; convert with int32()", name, excerpt(input)));
    }
    name_subject(node, context);
    LookupTable table;
    try {
      table = lookup.table(texts);
    } catch (Error const& error) {
      throw Mistake(error.what());
    }
    return map_items(terms_, numbers, [&](std::vector<Item> const& items, Status const& status) {
      auto call = fmt::format("LookupNodes{{{}}}.at({}", tables_.name_for(table.numbers()), table.root());
      for (auto const& item : items) call += fmt::format(", detail::rounded_down({})", item.value.code);
      auto value = terms_.number(ColumnType::float64, call + ")");
      if (!table.may_fail()) return value;
      auto const fails =
          terms_.both(status.present, terms_.formula("bool", fmt::format("std::isnan({})", value.value.code)));
      value.status.fault = terms_.fault_if(fails, "has no value: an argument lies outside its bins or categories");
      return value;
    });
  }
}  // namespace sluice::detail
