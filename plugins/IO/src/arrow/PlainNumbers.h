#pragma once

#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace parquet {
  class RowGroupReader;
}

// Decoding a Parquet column of numbers, or lists of them, without the copies and the bitmap of an Arrow array. Both
// give nothing if the numbers are stored in another width, or one is null.

namespace sluice::io {
  std::optional<Cells> read_plain_numbers(parquet::RowGroupReader& group, int column, ColumnType type);

  /// The whole column never leaves the cache.
  std::optional<Repeats> read_plain_repeats(parquet::RowGroupReader& group, int column, ColumnType type);
}  // namespace sluice::io
