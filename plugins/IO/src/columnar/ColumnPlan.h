#pragma once

#include "plugins/IO/src/columnar/Catalog.h"
#include "plugins/IO/src/events/Block.h"
#include "plugins/IO/src/events/CutRules.h"

namespace sluice::io {
  /// How the chunks of one file become blocks. Where each row is an event, a table has the rows of its lists, along
  /// which a single value is repeated, or else one row for each event.
  struct ColumnPlan {
    /// The rules must outlive it. Unless it is `opened`, the file is at that path.
    ColumnPlan(std::string const& path, CutRules const& cut_rules, std::shared_ptr<ColumnarFile> opened = nullptr);

    /// Reads the rows of a chunk from `begin` up to `end`, or to its last. The block's lines are the chunk's rows.
    std::shared_ptr<Block> read(std::size_t chunk, std::size_t begin = 0, std::size_t end = SIZE_MAX) const;

    /// The same for all rows, with the groups of equal keys but no columns.
    std::shared_ptr<Block> read_keys(std::size_t chunk) const;

    /// Whether a tenth of its first rows go on with the event of the row before, as in a table of hits.
    bool repeats_events() const;

    struct Table {
      std::size_t first_column;
      std::size_t columns;
      std::optional<std::size_t> lists;  ///< The field whose rows it has.
    };

    CutRules const* rules;
    std::string path;
    std::shared_ptr<ColumnarFile> file;
    Catalog catalog;
    std::shared_ptr<Layout> layout;
    std::vector<Table> tables;
    std::vector<std::size_t> carried;          ///< The field of each carried column.
    std::map<std::size_t, std::string> nulls;  ///< By field, what a null stands for.

   private:
    void add_table(TableRule const& rule);
    void find_keys();
    void find_carried();
  };
}  // namespace sluice::io
