#pragma once

#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/ColumnType.h"

namespace sluice {
  struct Column {
    std::string name;
    ColumnType type;
    /// Makes the column optional: where a table lacks it, every row reads as this.
    std::optional<double> fallback = std::nullopt;
  };

  using Schema = std::vector<Column>;

  /// The place of the column of that name.
  SLUICE_API std::optional<std::size_t> find_column(Schema const& schema, std::string_view name);

  SLUICE_API std::vector<std::string> column_names(Schema const& schema);
}  // namespace sluice
