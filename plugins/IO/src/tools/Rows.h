#pragma once

#include "HeterogeneousCore/Table/interface/FileFormat.h"

namespace sluice::io {
  /// Of a table in any format, or of the tables in a folder, one after another.
  std::unique_ptr<RowReader> open_rows(std::string const& path);
}  // namespace sluice::io
