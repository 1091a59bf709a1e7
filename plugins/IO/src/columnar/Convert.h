#pragma once

#include <string>

#include "plugins/IO/src/columnar/ColumnarFile.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  struct CellFault {
    std::size_t index;  ///< Among the values.
    std::string cause;
  };

  /// Converts the values from `begin` up to `end`, and stops at the first that would change by more than the rounding
  /// of a float. Text that it makes is kept in `block`.
  std::optional<CellFault> convert_cells(Cells const& cells, std::size_t begin, std::size_t end, ColumnType type,
                                         void* into, Block& block);

  /// As CSV has it.
  std::string number_text(Cells const& cells, std::size_t index);
}  // namespace sluice::io
