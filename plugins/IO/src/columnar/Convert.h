#pragma once

#include "plugins/IO/src/columnar/ColumnarFile.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  struct CellFault {
    std::size_t index;  ///< Among the values.
    std::string cause;
  };

  enum class Conversion : std::uint8_t {
    rounding,  ///< A value may change by the rounding of a float.
    exact,     ///< It may not.
    parsing    ///< Like `rounding`, and text may spell a number.
  };

  /// Converts the values from `begin` up to `end`, and stops at the first that cannot be. A null becomes 0 or empty.
  /// Text that it makes is kept in `block`.
  std::optional<CellFault> convert_cells(Cells const& cells, std::size_t begin, std::size_t end, ColumnType type,
                                         Conversion conversion, void* into, Block& block);

  /// Each value as often as its event has rows. `offsets` may start anywhere.
  void repeat_cells(void const* singles, ColumnType type, std::span<Index const> offsets, void* into);

  /// As CSV has it.
  std::string number_text(Cells const& cells, std::size_t index);
}  // namespace sluice::io
