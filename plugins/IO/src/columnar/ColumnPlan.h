#pragma once

#include <memory>

#include "plugins/IO/src/columnar/ColumnarFile.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  /// The names of a file's columns, after renaming.
  std::vector<std::string> names_in(ColumnarFile const& file, Renames const& renames, std::string const& path);

  /// How the chunks of one file become blocks of a schema. If any of the columns holds lists, each row is an event, and
  /// a single value is repeated along its lists.
  struct ColumnPlan {
    ColumnPlan(std::string const& path, Schema wanted_schema, LayoutRules const& rules);

    /// Reads the rows of a chunk from `begin` up to `end`, or to its last. The block's lines are the chunk's rows.
    std::shared_ptr<Block> read(std::size_t chunk, std::size_t begin = 0, std::size_t end = SIZE_MAX) const;

    /// The same for all rows, with the groups but no columns.
    std::shared_ptr<Block> read_keys(std::size_t chunk) const;

    std::unique_ptr<ColumnarFile> file;
    Schema schema;
    std::shared_ptr<Layout> layout;
  };
}  // namespace sluice::io
