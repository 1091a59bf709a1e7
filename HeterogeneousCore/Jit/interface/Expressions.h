#pragma once

#include <memory>
#include <optional>
#include <string>

#include "HeterogeneousCore/Framework/interface/Derivation.h"
#include "HeterogeneousCore/Jit/interface/JitKernel.h"

namespace sluice {
  /// An expression as the user wrote it. Throws `ConfigError` unless its syntax is sound.
  class SLUICE_API Expression {
   public:
    struct Syntax;

    /// `origin` starts a message about it.
    Expression(std::string text, std::string origin);

    /// The names that may be columns, in the order of their first use.
    std::vector<std::string> names() const;

    /// Whether it has members, subscripts or reductions, which only an `AnalysisStep` can work out.
    bool needs_whole_events() const;

    Syntax const& syntax() const { return *syntax_; }

   private:
    std::shared_ptr<Syntax const> syntax_;
  };

  /// Turns expressions over the same rows into one kernel. Throws `ConfigError` for a name or a type that is wrong.
  class SLUICE_API ExpressionCompiler {
   public:
    /// The columns that are used become the kernel's inputs, in the order of their first use.
    explicit ExpressionCompiler(ColumnFinder finder);
    ~ExpressionCompiler();

    /// Makes it an input even if nothing uses it.
    void add_input(Column const& column);

    /// One of the kernel's parameters. Without a type it is a float64 that takes on the type of what it meets, as a
    /// Python float does in NumPy.
    void add_parameter(std::string const& name, std::optional<ColumnType> type = std::nullopt);

    /// These are part of the code.
    void add_whole_number(std::string const& name, std::int64_t value);
    void add_flag(std::string const& name, bool value);

    /// Later expressions see it under its name. A value that an integer type `wanted` cannot hold fails the event.
    void add_output(std::string const& name, Expression const& expression,
                    std::optional<ColumnType> wanted = std::nullopt);

    /// A bool output that says whether the expression is not 0.
    void add_condition(Expression const& expression);

    JitKernel finish();

   private:
    struct State;
    std::unique_ptr<State> state_;
  };
}  // namespace sluice
