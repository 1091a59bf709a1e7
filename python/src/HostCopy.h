#pragma once

#include "python/src/AnyArray.h"

namespace sluice::python {
  /// Between two arrays of one shape and type on `cpu`. It goes row by row, where a kernel would divide for each cell.
  void copy_on_host(AnyArray const& to, AnyArray const& from);
}  // namespace sluice::python
