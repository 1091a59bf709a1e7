#pragma once

#include "plugins/IO/src/columnar/ColumnarFile.h"
#include "plugins/IO/src/csv/CsvRows.h"

namespace sluice::io {
  struct CsvCensus {
    /// Each is int64, uint64 or float64 if that loses nothing of any cell, and else text.
    std::vector<StoredColumn> columns;
    std::uint64_t rows = 0;
    std::optional<std::uint64_t> events;  ///< If it has `event` or `run`.
  };

  /// Reads all rows.
  CsvCensus take_census(CsvRows& rows);
}  // namespace sluice::io
