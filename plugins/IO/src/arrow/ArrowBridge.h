#pragma once

#include <functional>
#include <string_view>

#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace sluice::io {
  using ByteSink = std::function<void(std::string_view)>;

  /// The symbol `sluice_bridge` of the library that links to Apache Arrow.
  struct ArrowBridge {
    /// Takes Parquet and both forms of Arrow IPC, by their content.
    std::unique_ptr<ColumnarFile> (*open)(std::string const& path);
    std::unique_ptr<ColumnarEncoder> (*write_parquet)(std::vector<StoredColumn> const& columns, ByteSink sink);
    std::unique_ptr<ColumnarEncoder> (*write_ipc)(std::vector<StoredColumn> const& columns, ByteSink sink,
                                                  std::string const& provenance);
  };
}  // namespace sluice::io
