#pragma once

#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace sluice::io {
  /// Appends a line of CSV for each item of the lists, which have the same offsets, or without lists for each row. A
  /// single value is repeated, and a null is an empty cell. With `keeps_empty`, a row whose lists are empty has a line
  /// too.
  void append_events(std::string& bytes, Chunk const& events, bool keeps_empty);
}  // namespace sluice::io
