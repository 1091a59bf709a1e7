#pragma once

#include "plugins/IO/src/arrow/Arrays.h"

// Between Arrow's arrays and Sluice's cells.

namespace sluice::io {
  /// As modules get a value of that type. Dates, decimals and the like are text.
  ColumnType column_type(TypePointer const& type);

  TypePointer arrow_type(ColumnType type);

  /// The array holds single values, or one level of lists.
  Cells cells_of(StoredArray const& array);

  StoredArray array_of(Cells const& cells, std::size_t rows, std::string const& name);

  std::string text_of(StoredArray const& array, std::size_t row);
}  // namespace sluice::io
