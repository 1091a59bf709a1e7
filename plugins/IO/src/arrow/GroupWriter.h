#pragma once

#include "plugins/IO/src/columnar/ArrowBridge.h"

namespace sluice::io {
  void pack(std::span<StoredArray const> arrays, std::string& bytes);

  /// Gathers what was packed into groups, whose ends depend on the events alone, and has other threads encode those.
  std::unique_ptr<ColumnarEncoder> write_groups(TableShape const& shape, EncoderTarget const& target);
}  // namespace sluice::io
