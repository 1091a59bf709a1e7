#include "HeterogeneousCore/Jit/src/lists/Dataflow.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "HeterogeneousCore/Jit/src/expression/Value.h"

namespace sluice::detail {
  namespace {

    // These bound the time to compile, and the recursion of all that walks the graph.
    constexpr std::size_t most_nodes = 200'000;
    constexpr int deepest_graph = 1000;

    std::string text_of(Dataflow::Node const& node) {
      auto text = fmt::format("{}", fmt::join(node.parts, "\n"));
      for (auto const& [variable, begin, end] : node.over.loops)
        text += fmt::format("\n{} {} {}", variable, begin, end);
      return text + fmt::format("\n{}", fmt::join(node.over.conditions, " "));
    }
  }  // namespace

  Ref Dataflow::add(Node node) {
    auto const text = text_of(node);
    int const next = static_cast<int>(nodes_.size());
    auto const [known, is_new] =
        numbers_.try_emplace(fmt::format("{} {}\n{}", static_cast<int>(node.kind), node.type, text), next);
    if (!is_new) return fmt::format("${}$", known->second);
    if (node.kind == Node::Kind::variable) {
      node.variables = {next};
    } else {
      node.variables = variables_in(text);
      for (auto const& loop : node.over.loops) std::erase(node.variables, number_of(loop.variable));
      node.is_costly = node.kind == Node::Kind::fold || is_costly(text);
      node.has_inner_loop = node.kind == Node::Kind::fold;
      replace_refs(text, [&](Ref const& ref) {
        node.has_inner_loop |= has_inner_loop(ref);
        node.depth = std::max(node.depth, find(ref)->depth + 1);
        return "";
      });
      node.has_inner_loop &= !node.variables.empty();
    }
    if (nodes_.size() == most_nodes) throw Mistake(fmt::format("the analysis has over {} operations", most_nodes));
    if (node.depth > deepest_graph)
      throw Mistake(fmt::format("more than {} operations follow from one another", deepest_graph));
    nodes_.push_back(std::move(node));
    return fmt::format("${}$", next);
  }

  Dataflow::Node const* Dataflow::find(Ref const& ref) const {
    return ref.starts_with('$') ? &nodes_[number_of(ref)] : nullptr;
  }

  std::vector<int> Dataflow::variables_in(std::string const& text) const {
    std::vector<int> all;
    replace_refs(text, [&](Ref const& ref) {
      all.insert(all.end(), find(ref)->variables.begin(), find(ref)->variables.end());
      return "";
    });
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    return all;
  }

  bool Dataflow::is_costly(std::string const& text) const {
    bool any = false;
    replace_refs(text, [&](Ref const& ref) {
      any = any || find(ref)->is_costly;
      return "";
    });
    return any;
  }

  bool Dataflow::is_of_one_row(std::string const& text, Ref const& variable) const {
    std::set<Ref> seen;
    for (std::vector texts{text}; !texts.empty();) {
      auto const own = std::move(texts.back());
      texts.pop_back();
      bool is_of_row = own.find("event") == std::string::npos;
      replace_refs(own, [&](Ref const& ref) {
        auto const& node = *find(ref);
        if (node.kind == Node::Kind::formula || node.kind == Node::Kind::choice) {
          if (seen.insert(ref).second) texts.insert(texts.end(), node.parts.begin(), node.parts.end());
        } else {
          is_of_row &=
              node.kind == Node::Kind::cell && node.parts[1] == find(variable)->rows && node.parts[2] == variable;
        }
        return "";
      });
      if (!is_of_row) return false;
    }
    return true;
  }

  Ref Dataflow::formula(std::string type, std::string text) {
    bool const is_one_node = text.starts_with('$') && text.find('$', 1) + 1 == text.size();
    if (is_one_node && find(text)->type == type) return text;
    return add({Node::Kind::formula, std::move(type), {std::move(text)}});
  }

  Ref Dataflow::variable(std::string key, std::vector<int> bound, Ref rows) {
    return add({Node::Kind::variable, "Index", {std::move(key)}, {}, std::move(bound), std::move(rows)});
  }

  Ref Dataflow::twin(Ref const& variable, std::string_view key) {
    return this->variable(fmt::format("{} {}", key, variable), find(variable)->bound, find(variable)->rows);
  }

  Ref Dataflow::fresh_twin(Ref const& variable) { return twin(variable, fmt::format("fresh {}", nodes_.size())); }

  Ref Dataflow::cell(std::string type, Ref column, Ref rows, Ref index) {
    return add({Node::Kind::cell, std::move(type), {std::move(column), std::move(rows), std::move(index)}});
  }

  Ref Dataflow::choice(std::string type, Ref condition, Ref taken, Ref otherwise) {
    if (condition == "true" || taken == otherwise) return taken;
    if (condition == "false") return otherwise;
    return add({Node::Kind::choice, std::move(type), {std::move(condition), std::move(taken), std::move(otherwise)}});
  }

  Ref Dataflow::fold(std::string type, Loops over, std::string first, std::string step, std::string goes_on) {
    return add(
        {Node::Kind::fold, std::move(type), {std::move(first), std::move(step), std::move(goes_on)}, std::move(over)});
  }

  bool Dataflow::is_plain_cut(Loops const& over) const {
    auto const& loop = over.loops.front();
    return over.loops.size() == 1 && loop.begin == "0" && !find(loop.variable)->rows.empty() &&
           !over.conditions.empty() && is_of_one_row(fmt::format("{}", fmt::join(over.conditions, " ")), loop.variable);
  }

  Ref Dataflow::count(Loops over) {
    if (is_plain_cut(over)) {
      Ref all = "true";
      for (auto const& condition : over.conditions) all = both(all, condition);
      return add({.kind = Node::Kind::fold,
                  .type = "std::int64_t",
                  .parts = {"0", all, ""},
                  .over = {over.loops},
                  .counts_rows = true});
    }
    // The last condition needs no branch.
    auto const last = over.conditions.empty() ? "true" : over.conditions.back();
    if (!over.conditions.empty()) over.conditions.pop_back();
    return fold("std::int64_t", std::move(over), "0", fmt::format("@ += {};", last));
  }

  Ref Dataflow::store(std::string const& cell_type, Loops over, std::string step) {
    auto bound = find(over.loops.front().variable)->bound;
    return add({Node::Kind::fold,
                fmt::format("Stored<{}>", cell_type),
                {cell_type, std::move(step), ""},
                std::move(over),
                std::move(bound)});
  }

  Ref Dataflow::both(Ref const& a, Ref const& b) {
    if (a == "true" || b == "false" || a == b) return b;
    if (b == "true" || a == "false") return a;
    return is_costly(b) ? choice("bool", a, b, "false") : formula("bool", fmt::format("{} & {}", a, b));
  }

  Ref Dataflow::either(Ref const& a, Ref const& b) {
    if (a == "false" || b == "true" || a == b) return b;
    if (b == "false" || a == "true") return a;
    return is_costly(b) ? choice("bool", a, "true", b) : formula("bool", fmt::format("{} | {}", a, b));
  }

  Ref Dataflow::negation(Ref const& a) {
    return a == "true" ? "false" : a == "false" ? "true" : formula("bool", "!" + a);
  }

  Ref Dataflow::select(std::string type, Ref const& condition, Ref const& taken, Ref const& otherwise) {
    if (!find(condition) || taken == otherwise || is_costly(taken + otherwise))
      return choice(std::move(type), condition, taken, otherwise);
    return formula(std::move(type), fmt::format("{} ? {} : {}", condition, taken, otherwise));
  }

  Ref Dataflow::worst(Ref const& a, Ref const& b) {
    if (a == "0" || a == b) return b;
    return b == "0" ? a : formula("int", fmt::format("max<int>({}, {})", a, b));
  }

  std::string Dataflow::substitute(std::string const& text, Bindings const& bindings) {
    return replace_refs(text, [&](Ref const& ref) { return substitute_node(ref, bindings); });
  }

  Loops Dataflow::substitute(Loops loops, Bindings const& bindings) {
    for (auto& loop : loops.loops) {
      for (auto* const ref : {&loop.variable, &loop.begin, &loop.end}) *ref = substitute(*ref, bindings);
    }
    for (auto& condition : loops.conditions) condition = substitute(condition, bindings);
    return loops;
  }

  Ref Dataflow::substitute_node(Ref const& ref, Bindings const& bindings) {
    auto node = *find(ref);
    auto own = bindings;
    std::erase_if(own, [&](auto const& binding) {
      return binding.first == binding.second || !std::ranges::binary_search(node.variables, number_of(binding.first));
    });
    if (own.empty()) return ref;
    if (node.kind == Node::Kind::variable) return own.begin()->second;
    std::pair const key(ref, own);
    if (auto const known = substituted_.find(key); known != substituted_.end()) return known->second;
    // A fold must not capture a variable that the new values have from outside.
    std::string values;
    for (auto const& binding : own) values += binding.second;
    auto const outside = variables_in(values);
    for (auto const& loop : node.over.loops) {
      if (std::ranges::binary_search(outside, number_of(loop.variable))) own[loop.variable] = fresh_twin(loop.variable);
    }
    for (auto& part : node.parts) part = substitute(part, own);
    node.over = substitute(std::move(node.over), own);
    node.depth = 0;
    return substituted_[key] = add(std::move(node));
  }
}  // namespace sluice::detail
