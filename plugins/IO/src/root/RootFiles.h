#pragma once

#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace sluice::io {
  /// Without a `tree`, takes the file's only TTree or RNTuple, or the one named Events.
  std::unique_ptr<ColumnarFile> open_root(std::string const& path, std::string const& tree);

  /// `file` is open for reading and writing. `root_class` is TTree or RNTuple.
  std::unique_ptr<ColumnarEncoder> write_root(std::vector<StoredColumn> const& columns, int file,
                                              std::string const& tree, std::string const& root_class);
}  // namespace sluice::io
