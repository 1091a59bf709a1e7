#pragma once

#include "HeterogeneousCore/Table/interface/detail/TableFormat.h"
#include "plugins/IO/src/columnar/ColumnPlan.h"

namespace sluice::io {
  /// A plan for all columns as they are stored, with lists spread over rows.
  ColumnPlan plan_for_all(std::string const& path);

  /// Throws the fault of a chunk, which starts at that row of the file.
  void require_sound(Block const& block, std::string const& path, std::size_t first_row);

  std::unique_ptr<detail::RowReader> open_columnar_rows(std::string const& path);
}  // namespace sluice::io
