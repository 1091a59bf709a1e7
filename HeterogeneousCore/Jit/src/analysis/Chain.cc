#include "HeterogeneousCore/Jit/src/analysis/Chain.h"

#include <algorithm>

#include "HeterogeneousCore/Jit/src/expression/Syntax.h"

namespace sluice::detail {
  namespace {
    void collect_members(Node const& node, std::set<std::string>& members) {
      if (node.token.kind == Token::Kind::member) members.insert(with_underscores(node.token.text));
      for (auto const& operand : node.operands) collect_members(operand, members);
    }
  }  // namespace

  std::string with_underscores(std::string name) {
    std::ranges::replace(name, '.', '_');
    return name;
  }

  bool is_within(std::string_view name, std::string_view object) {
    return name.size() > object.size() + 1 && name.starts_with(object) && name[object.size()] == '_';
  }

  bool counts(std::string_view name, std::string_view collection) {
    return (name.starts_with('n') || name.starts_with('N')) && name.substr(1) == collection;
  }

  void Reach::add(Expression const& expression) {
    for (auto const& name : expression.names()) names.insert(with_underscores(name));
    collect_members(expression.syntax().root, members);
  }

  void Reach::follow(Chain const& chain, std::string const& variation, bool cuts,
                     std::function<bool(std::string const&)> const& is_in_input) {
    for (auto const* link = chain.get(); link; link = link->before.get()) {
      auto const& own = link->name;
      if (link->kind == Link::Kind::collection) {
        members.insert(names.begin(), names.end());
        names.insert(own);
      }
      if (link->kind == Link::Kind::condition && (cuts || link->step->selects_rows)) add(*link->expression);
      if (link->kind != Link::Kind::definition || !link->holds_in(variation)) continue;
      bool const is_related = std::ranges::any_of(names, [&](std::string const& name) {
        return is_within(name, own) || is_within(own, name) || counts(name, own);
      });
      if (!is_related && !names.contains(own)) continue;
      is_varied = is_varied || !link->variation.empty();
      // These ask what the name stood for before.
      if (is_related || !link->variation.empty() || is_in_input(own)) {
        names.insert(own);
      } else {
        names.erase(own);
      }
      add(*link->expression);
    }
  }
}  // namespace sluice::detail
