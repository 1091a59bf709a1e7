#pragma once

#include "plugins/IO/src/arrow/PageLevels.h"

namespace parquet {
  class RowGroupReader;
}

// Decoding a Parquet column of numbers, or lists of them, without the copies and the bitmap of an Arrow array. Both
// give nothing if one is null or the column is unusual, and leave that to Arrow's own reader.

namespace sluice::io {
  std::optional<Cells> read_plain_numbers(parquet::RowGroupReader& group, int column, ColumnType type,
                                          RowGroupLists& lists);

  /// The whole column never leaves the cache.
  std::optional<Repeats> read_plain_repeats(parquet::RowGroupReader& group, int column, ColumnType type);
}  // namespace sluice::io
