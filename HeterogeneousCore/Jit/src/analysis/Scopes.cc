#include "HeterogeneousCore/Jit/src/analysis/Scopes.h"

#include <algorithm>
#include <ranges>

#include "HeterogeneousCore/Jit/src/lists/ListFunctions.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"
#include "HeterogeneousCore/Utilities/interface/Suggest.h"

namespace sluice::detail {
  namespace {

    bool bears_on(Link const& link, std::string const& variation, std::string const& name) {
      if (link.kind == Link::Kind::condition) return link.step->selects_rows;
      if (link.kind != Link::Kind::definition) return link.kind == Link::Kind::collection;
      auto const& own = link.name;
      return link.holds_in(variation) &&
             (name == own || is_within(name, own) || is_within(own, name) || counts(name, own));
    }

    bool has_member(Term const& term, std::string const& name) {
      auto const& object = term.item.object;
      return object &&
             (std::ranges::count(object->names(), name) > 0 || (object->vector && follows_from_four_vector(name)));
    }

    bool is_defined(Scope const& scope, std::string const& name) {
      auto const* link = scope.link;
      while (link && (link->kind != Link::Kind::definition || !link->variation.empty() || link->name != name))
        link = link->before.get();
      return link != nullptr;
    }
  }  // namespace

  Term const& Scopes::own_term(Scope const& scope) {
    if (auto const known = own_terms_.find(scope); known != own_terms_.end()) return known->second;
    auto const& link = *scope.link;
    auto term = translate_(*link.expression, link.step, scope.before());
    auto const& syntax = link.expression->syntax();
    if (link.kind == Link::Kind::condition && (term.item.object || (term.list && !link.step->selects_rows))) {
      syntax.fail(syntax.root.place, term.item.object ? "a condition is a number, and this is an object"
                                                      : "a filter needs one value for each event, and this is a list; "
                                                        "reduce it with any, all or count");
    }
    return own_terms_[scope] = std::move(term);
  }

  std::optional<Term> Scopes::find(Scope const& scope, std::string const& name) {
    auto at = scope;
    while (at.link && !bears_on(*at.link, at.variation, name)) at = at.before();
    if (auto const known = found_.find({at, name}); known != found_.end()) return known->second;
    auto term = at.link ? find_at(at, name) : inputs_.find(name);
    return found_[{at, name}] = std::move(term);
  }

  std::optional<Term> Scopes::find_at(Scope const& scope, std::string const& name) {
    auto const& link = *scope.link;
    if (link.kind == Link::Kind::definition) return find_defined(scope, name);
    if (link.kind == Link::Kind::condition) {
      auto const term = find(scope.before(), name);
      return term && term->list && term->list == own_term(scope).list ? masked(terms_, *term, own_term(scope)) : term;
    }
    auto collection = find(scope.before(), link.name);
    if (!collection || !collection->item.object)
      throw Mistake(
          fmt::format("there is no collection {}{}", excerpt(link.name), suggest(link.name, names(scope.before()))));
    auto const member = terms_.member(collection->item, name);
    if (!member) return find(scope.before(), name);
    collection->item = *member;
    return collection;
  }

  std::optional<Term> Scopes::find_defined(Scope const& scope, std::string const& name) {
    auto const& link = *scope.link;
    auto const& own = link.name;
    if (name == own) return own_term(scope);
    if (is_within(name, own)) return find_in_object(scope, name);
    auto before = find(scope.before(), name);
    if (counts(name, own) && inputs_.has_object(own) && own_term(scope).list)
      return Term{reduce(terms_, "count", {{Value::of_whole(1)}, own_term(scope).list, own_term(scope).list_status})};
    if (is_within(own, name) && before && before->item.object)
      return with_defined_member(scope, *before, own.substr(name.size() + 1));
    return before;
  }

  /// `good_pt` stands for `good.pt` unless it has another meaning. A collection that is replaced takes its members
  /// along.
  std::optional<Term> Scopes::find_in_object(Scope const& scope, std::string const& name) {
    auto const member = name.substr(scope.link->name.size() + 1);
    auto const replaced = find(scope.before(), scope.link->name);
    if (!replaced || !has_member(*replaced, member)) {
      if (auto other = find(scope.before(), name)) {
        if (!has_member(own_term(scope), member)) return other;
        throw Mistake(fmt::format("{} is a member of {}, and had another meaning before that; rename one of the two",
                                  excerpt(name), excerpt(scope.link->name)));
      }
    }
    auto term = own_term(scope);
    auto const found = term.item.object ? terms_.member(term.item, member) : std::nullopt;
    if (!found) return std::nullopt;
    term.item = *found;
    return term;
  }

  Term Scopes::with_defined_member(Scope const& scope, Term object, std::string const& member) {
    auto const before = *object.item.object;
    auto const list = object.list;
    auto const& link = *scope.link;
    bool const is_known =
        link.names_member || (link.variation.empty() ? inputs_.has_column(link.name) : !is_defined(scope, link.name));
    auto const is_member = [=, this] {
      if (is_known) return true;
      // One that only shares the prefix, such as a sum over the collection, is no member. One that only gives a member
      // another name must not make its four-vector follow from rounded members.
      auto const& own = own_term(scope);
      auto const old = own.list == list && has_member(object, member) ? before.member(member) : std::nullopt;
      return own.list == list && !own.item.object && !(old && old->value.code == own.item.value.code);
    };
    auto const get = [=, this](std::string const& name) -> std::optional<Item> {
      // What followed from the old four-vector must follow from the new one.
      if (name != member && is_of_four_vector(member) && follows_from_four_vector(name) && is_member() &&
          std::ranges::count(before.names(), name) == 0)
        return std::nullopt;
      if (name != member || !is_member()) return before.member(name);
      auto const& own = own_term(scope);
      auto item = own.item;
      if (own.list && own.list != list) {
        if (!list)
          throw Mistake(fmt::format("{} is a list, but its object is one for each event", excerpt(scope.link->name)));
        item = terms_.item_at(own, places_in(terms_, {{}, list}).item.value.code);
        auto const differ =
            terms_.formula("bool", fmt::format("{} != {}", terms_.length(*list), terms_.length(*own.list)));
        item.status.fault =
            terms_.worst(item.status.fault, terms_.fault_if(differ, "has a member whose list is of another length"));
      }
      item.status = terms_.combined(own.list_status, item.status);
      return item;
    };
    auto const names = [=] {
      auto all = before.names();
      if (std::ranges::count(all, member) == 0 && is_member()) all.push_back(member);
      return all;
    };
    Object after{get, names};
    if (before.vector) {
      after.vector = [=, this] {
        return is_of_four_vector(member) && is_member()
                   ? vector_of(terms_, {.object = std::make_shared<Object>(get, names)})
                   : before.vector();
      };
    }
    object.item.object = std::make_shared<Object>(std::move(after));
    return object;
  }

  bool Scopes::has(Scope const& scope, std::string const& name) {
    if (is_defined(scope, name)) return true;
    for (auto at = scope; at.link; at = at.before()) {
      if (at.link->kind == Link::Kind::collection) return true;
      if (at.link->kind == Link::Kind::definition && at.link->variation.empty() && is_within(name, at.link->name))
        return !own_terms_.contains(at) || find(scope, name);
    }
    return inputs_.has_column(name) || inputs_.has_object(name);
  }

  std::vector<std::string> Scopes::names(Scope const& scope) const {
    auto all = inputs_.names();
    for (auto const* link = scope.link; link; link = link->before.get()) {
      if (link->kind == Link::Kind::definition && std::ranges::count(all, link->name) == 0) all.push_back(link->name);
    }
    return all;
  }

  Lookup const* Scopes::find_lookup(Scope const& scope, std::string const& name) {
    for (auto const* link = scope.link; link; link = link->before.get()) {
      if (link->kind == Link::Kind::step && link->step->lookups.contains(name)) return &link->step->lookups.at(name);
    }
    return nullptr;
  }

  std::vector<Item> Scopes::cuts(Scope const& scope) {
    std::vector<Scope> conditions;
    for (auto at = scope; at.link; at = at.before()) {
      if (at.link->kind == Link::Kind::condition) conditions.push_back(at);
    }
    std::vector<Item> all;
    for (auto const& at : std::views::reverse(conditions)) {
      if (auto const& term = own_term(at); !term.list) all.push_back(term.item);
    }
    return all;
  }

  Expression const* Scopes::row_selection(Scope const& scope) {
    for (auto at = scope; at.link; at = at.before()) {
      if (at.link->kind == Link::Kind::condition && own_term(at).list) return at.link->expression;
    }
    return nullptr;
  }
}  // namespace sluice::detail
