#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/FileFormat.h"

// A small table of numbers as text, with a line for each column, which a converted file keeps as its attachment.

namespace sluice::trackml {
  std::string to_text(TableCells const& cells, Schema const& schema, std::vector<Index> const& rows);

  /// Throws an `Error` that names `file` unless the text has that schema.
  TableCells cells_from(std::string const& text, Schema const& schema, std::string const& file);
}  // namespace sluice::trackml
