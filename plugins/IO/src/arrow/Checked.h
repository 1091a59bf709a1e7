#pragma once

#include <arrow/result.h>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Excerpt.h"

// Turns Arrow's failures into exceptions.

namespace sluice::io {
  inline void check(arrow::Status const& status) {
    if (!status.ok()) throw Error("{}", status.message());
  }

  template <class T>
  T checked(arrow::Result<T> result) {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  /// Has a failure of `action` name the column.
  template <class Action>
  auto in_column(std::string_view name, Action action) {
    try {
      return action();
    } catch (Error const& error) {
      throw Error("column {}: {}", excerpt(name), error.what());
    }
  }
}  // namespace sluice::io
