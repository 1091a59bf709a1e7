#pragma once

#include "HeterogeneousCore/Jit/src/analysis/Scopes.h"
#include "HeterogeneousCore/Jit/src/expression/Syntax.h"

namespace sluice::detail {
  /// Tables of numbers that are part of a kernel's code.
  class ConstantTables {
   public:
    /// The name of an array with those numbers.
    std::string name_for(std::vector<double> const& numbers);
    std::string const& declarations() const { return declarations_; }

   private:
    std::map<std::string, std::string> names_;
    std::string declarations_;
  };

  /// A C++ literal with just that value.
  std::string exact_text(double number);

  /// Turns the expressions of a chain into terms.
  class EventTranslator {
   public:
    EventTranslator(Terms& terms, Arguments& arguments, Inputs& inputs, ConstantTables& tables);

    /// Throws `ConfigError`.
    Term translate(Expression const& expression, AnalysisStep const* step, Scope const& scope);

    Scopes& scopes() { return scopes_; }

   private:
    struct Context {
      Expression::Syntax const* syntax;
      AnalysisStep const* step;
      Scope scope;
      std::map<std::string, Item> variables = {};  ///< Of the generators around the node.
    };

    Term visit(Node const& node, Context const& context);
    Term dispatch(Node const& node, Context const& context);
    std::vector<Term> visit_operands(Node const& node, Context const& context);
    void name_subject(Node const& node, Context const& context);

    Term leaf(Token const& token, Context const& context);
    std::optional<Term> find(std::string const& name, Context const& context);
    Term member(Node const& node, Context const& context);
    Term slice_of(Node const& node, Context const& context);
    /// With a `reduction`, what that gives for it; else the list itself.
    Term generator(Node const& node, Context const& context, std::string_view reduction);
    Term call(Node const& node, Context const& context);
    Term combine(Node const& node, Context const& context);
    Term call_on_lists(std::string const& name, std::vector<Term> const& arguments);
    Term look_up(Lookup const& lookup, Node const& node, Context const& context);

    Terms& terms_;
    Arguments& arguments_;
    Inputs& inputs_;
    ConstantTables& tables_;
    Scopes scopes_;
    std::map<Node const*, std::size_t> generators_;
    std::map<Entry const*, std::size_t> constants_;
    int depth_ = 0;
  };
}  // namespace sluice::detail
