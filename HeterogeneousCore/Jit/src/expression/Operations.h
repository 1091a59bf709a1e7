#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Jit/src/expression/Syntax.h"
#include "HeterogeneousCore/Jit/src/expression/Value.h"

// Each gives the type and the code of a result, or throws `Mistake`. The code may be any C++ expression.

namespace sluice::detail {
  struct Operation {
    Value result;
    /// Code that says whether the operation fails, if it can, or "true"; and what it then does, like "divides by zero".
    std::string fails_if = {};
    std::string_view failure = {};
  };

  Value apply_unary(std::string_view mark, Value const& a);

  /// All but `&&` and `||`.
  Operation apply_binary(std::string_view mark, Value const& a, Value const& b);

  Value choose(Value const& condition, Value const& a, Value const& b);

  Operation apply_function(std::string_view name, std::span<Value const> arguments);

  /// A call or an operator, whose operands have those values.
  Operation apply_node(Node const& node, std::vector<Value> const& values);

  /// False for a function of an event's lists and objects. It is true for a name that is no function at all.
  bool is_row_function(std::string_view name, std::size_t arguments);

  /// Throws unless there is such a function, and it takes that many.
  void check_function(std::string_view name, std::size_t arguments);

  /// Code that says whether the value is not 0.
  std::string truth_of(Value const& value);
}  // namespace sluice::detail
