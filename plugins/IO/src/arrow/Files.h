#pragma once

#include "plugins/IO/src/arrow/ArrowBridge.h"

// The functions of `ArrowBridge`.

namespace sluice::io {
  std::unique_ptr<ColumnarFile> open_arrow(std::string const& path);
  std::unique_ptr<ColumnarEncoder> write_parquet(std::vector<StoredColumn> const& columns, ByteSink sink);
  std::unique_ptr<ColumnarEncoder> write_ipc(std::vector<StoredColumn> const& columns, ByteSink sink,
                                             std::string const& provenance);
}  // namespace sluice::io
