#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Table/interface/Schema.h"
#include "HeterogeneousCore/Utilities/interface/Export.h"

// The file formats that plugins bring, for `read_table` and the commands that handle tables outside a job.

namespace sluice::detail {
  struct TableCell {
    /// As the file spells it.
    std::string_view text;
    /// None for a cell that is text.
    std::variant<std::monostate, std::int64_t, std::uint64_t, double> number;
  };

  struct TableRow {
    /// From 1. A format without lines counts rows.
    std::uint64_t line = 0;
    /// One for each column.
    std::vector<TableCell> cells;
  };

  /// Streams all the columns of one file. Throws an `Error` that names the file.
  class SLUICE_API RowReader {
   public:
    virtual ~RowReader() = default;

    /// No two are the same.
    virtual std::vector<std::string> const& columns() const = 0;

    /// Null at the end. The row lasts until the next call.
    virtual TableRow const* next() = 0;
  };

  /// Whole columns, in the order and with the types of a schema.
  struct TableCells {
    Index rows = 0;
    std::vector<std::vector<std::byte>> columns;
  };

  struct TableFormat {
    /// In lower case, like ".csv.gz".
    std::string extension;
    std::unique_ptr<RowReader> (*open)(std::string const& path);
    TableCells (*read)(std::string const& path, Schema const& schema);
  };

  /// For a plugin's static initialiser. False if the extension is taken.
  SLUICE_API bool register_table_format(TableFormat format) noexcept;

  /// Of the plugins that are loaded, the format with the longest extension that ends `path` in any letter case.
  SLUICE_API TableFormat const* find_table_format(std::string_view path);

  SLUICE_API std::vector<std::string> table_extensions();
}  // namespace sluice::detail
