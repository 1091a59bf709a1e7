#pragma once

#include "plugins/IO/src/modules/FileSource.h"

namespace sluice::io {
  /// One column of an output, and where a batch has its values.
  struct PlannedColumn {
    enum class Kind : std::uint8_t {
      rows,      ///< A column of the writer's input.
      scalar,    ///< The same, with one value for each event.
      repeated,  ///< Such a one, on each row of its product.
      only_row,  ///< A column of a table that has one row for each event.
      carried,
      counted,  ///< The number of rows that such a column has in each event.
      run,
      event,
      file
    };

    /// The rows that are left of a carried column's.
    struct KeptRows {
      std::size_t places;  ///< The column of the writer's input that says which they are.
      std::size_t table;   ///< Of the source, among whose rows they count.
    };

    StoredColumn stored;
    Kind kind;
    std::size_t place = 0;  ///< In the schema of the writer's input, or among the carried columns.
    std::string product = {};
    std::optional<KeptRows> kept = std::nullopt;
  };

  /// What a `TableWriter` writes, but for the identities that it adds.
  struct WriterPlan {
    std::vector<PlannedColumn> columns;
    bool as_rows = true;
    bool keeps_empty_events = false;  ///< As a line of CSV, since they have single values.
    /// Columns of the writer's input without whose one row an event is not written.
    std::vector<std::size_t> filters;
    FileSource const* source = nullptr;
    std::string tree;  ///< Of the input, if this is a skim of a ROOT file.

    // Whether it is to add them, where the events have them.
    bool adds_run = true;
    bool adds_event = true;
    bool adds_file = true;
    std::shared_ptr<arrow::KeyValueMetadata const> metadata;
  };

  /// `as_rows` is what the configuration says. Throws `ConfigError`.
  WriterPlan plan_writer(JoinedInput const& input, std::vector<OfferedTable> const& tables, Format format,
                         std::optional<bool> as_rows);
}  // namespace sluice::io
