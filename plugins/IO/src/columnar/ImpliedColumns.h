#pragma once

#include <filesystem>
#include <memory>

#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace sluice::io {
  /// Whether it is named like `run=7`, as Hive, Spark and pandas name the folders of one table.
  bool is_partition(std::filesystem::path const& folder);

  /// Adds the columns that other programs leave out of a file: the keys of the partitions that it lies in, and a named
  /// index of pandas' that counts evenly.
  std::unique_ptr<ColumnarFile> with_implied_columns(std::unique_ptr<ColumnarFile> file,
                                                     std::filesystem::path const& path);
}  // namespace sluice::io
