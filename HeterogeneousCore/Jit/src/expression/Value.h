#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "HeterogeneousCore/Table/interface/ColumnType.h"

// The values of an expression, and NumPy's rules for their types.

namespace sluice::detail {
  __extension__ using WholeNumber = __int128;

  /// What is wrong with one operation. The caller adds the place.
  struct Mistake : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  struct Value {
    /// Throws unless an int64 or a uint64 holds it.
    static Value of_whole(WholeNumber number);
    static Value of_fraction(double number);

    ColumnType type;
    std::string code;  ///< A C++ name or literal of that type.
    /// Like a Python number, it takes on the type of what it meets. A weak integer is always known.
    bool is_weak = false;
    std::optional<WholeNumber> whole = std::nullopt;
    std::optional<double> fraction = std::nullopt;
  };

  bool is_float(ColumnType type);
  bool is_signed_integer(ColumnType type);

  /// For a type that is no float.
  bool holds(ColumnType type, WholeNumber number);

  ColumnType common_type(Value const& a, Value const& b);

  /// The type in which a function like `sqrt` works. Where NumPy takes float16, it is float32.
  ColumnType float_type(ColumnType type);
  ColumnType common_float_type(Value const& a, Value const& b);

  /// Code for the value in another type. Throws if it is a weak integer that the type cannot hold.
  std::string code_as(Value const& value, ColumnType type);
}  // namespace sluice::detail
