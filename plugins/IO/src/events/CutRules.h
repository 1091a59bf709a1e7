#pragma once

#include <set>

#include "plugins/IO/src/columnar/ColumnarFile.h"
#include "plugins/IO/src/events/Layout.h"

namespace sluice::io {
  class ChunkQueue;

  /// Consecutive columns of a reader's schema that have the same rows.
  struct TableRule {
    std::size_t columns = 0;
    std::string rows_of = {};  ///< A column of lists that it has the rows of, even if it does not read that.
  };

  /// A column that goes from the file to a writer as it is.
  struct CarriedColumn {
    std::size_t place;    ///< In the first input.
    StoredColumn column;  ///< As it is there, or without `field` in the type that the configuration gives it.
  };

  /// What a reader's job says about each of its files.
  struct CutRules {
    Schema schema = {};
    /// Small enough that a block of CSV is still in the cache when it is parsed.
    std::size_t block_bytes = std::size_t{256} << 10;
    LayoutRules layout = {};

    // For Parquet, Arrow and ROOT:
    std::vector<TableRule> tables = {};  ///< If empty, the schema is one table.
    std::vector<CarriedColumn> carried = {};
    std::optional<bool> rows_are_events = std::nullopt;  ///< Otherwise each file shows whether they are.
    bool guesses_rows = false;                           ///< Neither the configuration nor a module says what a row is.
    bool repeats_events = false;       ///< The first input has shown that rows with lists in them are not events.
    std::set<std::string> exact = {};  ///< The columns whose type no one has chosen, so that none may be rounded.
    bool only_copies = false;          ///< Events mean nothing to the job, so no key is a fault.
    bool skips_keys = false;           ///< Where rows are events, their runs and numbers are not read.

    std::set<std::string> text_keys = {};  ///< Of partitions: those that are not a plain number everywhere.

    std::shared_ptr<ChunkQueue> chunks = nullptr;  ///< Tables in memory, which are read in place of files.
  };
}  // namespace sluice::io
