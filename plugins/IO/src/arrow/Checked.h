#pragma once

#include <arrow/result.h>

#include "HeterogeneousCore/Utilities/interface/Error.h"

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
}  // namespace sluice::io
