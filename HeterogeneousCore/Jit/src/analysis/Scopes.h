#pragma once

#include "HeterogeneousCore/Jit/src/analysis/Chain.h"
#include "HeterogeneousCore/Jit/src/analysis/Inputs.h"

namespace sluice::detail {
  /// A place in a chain, in one variation.
  struct Scope {
    Link const* link;  ///< Null at the start.
    std::string variation;

    Scope before() const { return {link->before.get(), variation}; }
    auto operator<=>(Scope const&) const = default;
  };

  /// What the names stand for at each place in a chain. A definition is translated when it is first used.
  class Scopes {
   public:
    /// Translates an expression of that step.
    using Translate = std::function<Term(Expression const&, AnalysisStep const*, Scope const&)>;

    Scopes(Terms& terms, Inputs& inputs, Translate translate)
        : terms_(terms), inputs_(inputs), translate_(std::move(translate)) {}

    std::optional<Term> find(Scope const& scope, std::string const& name);
    /// Whether there may be such a name, as far as can be told without translating anything more.
    bool has(Scope const& scope, std::string const& name);
    std::vector<std::string> names(Scope const& scope) const;
    /// The latest of that name, or null.
    static Lookup const* find_lookup(Scope const& scope, std::string const& name);

    /// The conditions that an event must meet to get there, from the first on.
    std::vector<Item> cuts(Scope const& scope);
    /// The expression of a condition on the way that keeps rows and not events, or null.
    Expression const* row_selection(Scope const& scope);

   private:
    Term const& own_term(Scope const& scope);
    std::optional<Term> find_at(Scope const& scope, std::string const& name);
    std::optional<Term> find_defined(Scope const& scope, std::string const& name);
    std::optional<Term> find_in_object(Scope const& scope, std::string const& name);
    Term with_defined_member(Scope const& scope, Term object, std::string const& member);

    Terms& terms_;
    Inputs& inputs_;
    Translate translate_;
    std::map<Scope, Term> own_terms_;
    std::map<std::pair<Scope, std::string>, std::optional<Term>> found_;
  };
}  // namespace sluice::detail
