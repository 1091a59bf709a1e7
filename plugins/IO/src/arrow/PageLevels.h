#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace parquet {
  class ColumnDescriptor;
  class DataPage;
}  // namespace parquet

// Parquet says by two levels for each value where lists start, and what is empty or null. Arrow's reader spends more
// time on those than on the numbers, and does so again for each member of a collection.

namespace sluice::io {
  /// The parts of a data page, as they are encoded.
  struct PageParts {
    /// Nothing for a page that is damaged, or whose levels are encoded in the deprecated way.
    static std::optional<PageParts> of(parquet::DataPage const& page, parquet::ColumnDescriptor const& column);

    /// For a column without lists.
    bool has_no_null() const;

    Index levels;
    int full;   ///< The definition level of a value.
    int empty;  ///< That of an empty list.
    std::string_view repetitions;
    std::string_view definitions;
    std::string_view values;
  };

  struct PageLists {
    std::vector<Index> starts;  ///< Of the lists that start in the page, counted from its first value.
    Index values = 0;
  };

  /// The lists in the columns of one row group. Columns with the same levels share them. Threads may share it.
  class RowGroupLists {
   public:
    using Offsets = std::shared_ptr<std::vector<Index> const>;

    /// Null if a list or a value is null, or the levels are damaged.
    PageLists const* of_page(PageParts const& page);
    /// Of a column that has those pages.
    Offsets joined(std::vector<PageLists const*> const& pages);

   private:
    template <class Value>
    struct Once {
      std::once_flag flag;
      Value value;
    };

    template <class Map, class Key, class Make>
    auto const& made_once(Map& all, Key const& key, Make make);

    std::mutex mutex_;
    std::map<std::tuple<Index, int, int, std::string, std::string>, Once<std::optional<PageLists>>> pages_;
    std::map<std::vector<PageLists const*>, Once<Offsets>> columns_;
  };
}  // namespace sluice::io
