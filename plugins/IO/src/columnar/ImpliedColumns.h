#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace sluice::io {
  /// Adds the columns that other programs leave out of a file: the keys of the partitions that it lies in, and a named
  /// index of pandas' that counts evenly.
  std::unique_ptr<ColumnarFile> with_implied_columns(std::unique_ptr<ColumnarFile> file,
                                                     std::filesystem::path const& path,
                                                     std::set<std::string> const& text_keys);
}  // namespace sluice::io
