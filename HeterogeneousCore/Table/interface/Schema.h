#pragma once

#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/ColumnType.h"

namespace sluice {
  enum class ColumnShape {
    rows,    ///< One cell for each row.
    scalar,  ///< One cell for the whole table.
    links    ///< A list of indices for each row.
  };

  struct Column {
    std::string name;
    ColumnType type;
    /// Makes the column optional: where a table lacks it, every row reads as this.
    std::optional<double> fallback = std::nullopt;
    ColumnShape shape = ColumnShape::rows;
  };

  using Schema = std::vector<Column>;

  /// The place of the column of that name.
  SLUICE_API std::optional<std::size_t> find_column(Schema const& schema, std::string_view name);

  SLUICE_API std::vector<std::string> column_names(Schema const& schema);

  namespace detail {

    /// Like "float32", "a float32 scalar" or "links".
    SLUICE_API std::string describe_type(Column const& column);

    /// How many cells a column has in a table with room for that many rows and links.
    constexpr std::size_t cell_count(ColumnShape shape, std::size_t rows, std::size_t links) {
      return shape == ColumnShape::rows ? rows : shape == ColumnShape::scalar ? 1 : rows + 1 + links;
    }
  }  // namespace detail
}  // namespace sluice
