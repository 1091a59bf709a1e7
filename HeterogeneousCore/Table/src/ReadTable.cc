#include "HeterogeneousCore/Table/interface/ReadTable.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  TableCells read_cells(std::filesystem::path const& path, Schema const& schema) {
    for (auto const& column : schema) {
      if (column.shape == ColumnShape::rows && column.type != ColumnType::text) continue;
      throw Error("read_table gives a number for each row, but column '{}' is {}", column.name, describe_type(column));
    }
    auto const* const format = find_table_format(path.string());
    if (!format) {
      throw Error("{}: no loaded plugin reads such a file; the known extensions are: {}", path.string(),
                  fmt::join(table_extensions(), ", "));
    }
    return format->table->read(path.string(), schema);
  }
}  // namespace sluice::detail
