#pragma once

#include "HeterogeneousCore/Table/interface/FileFormat.h"
#include "plugins/IO/src/columnar/Catalog.h"

namespace sluice::io {
  /// The columns that a table shows, which are not the whole records or the auxiliary ones.
  std::vector<std::size_t> shown_columns(Catalog const& catalog);

  /// Whether any of them is a single value, other than those that tell events apart.
  bool has_single_values(Catalog const& catalog, std::span<std::size_t const> columns);

  /// Throws, naming the row, unless all lists have the same lengths. The chunk starts at that row of the file.
  void require_same_lengths(Chunk const& chunk, Catalog const& catalog, std::span<std::size_t const> columns,
                            std::string const& path, std::size_t first_row);

  /// The lists of one collection count as their rows, as in CSV. Where there are several, each list is one cell.
  std::unique_ptr<RowReader> open_columnar_rows(std::string const& path);
}  // namespace sluice::io
