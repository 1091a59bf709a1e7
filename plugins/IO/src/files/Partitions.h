#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace sluice::io {
  /// What a folder named like `run=7` says, as Hive, Spark and pandas name the folders of one table.
  struct PartitionKey {
    std::string name;
    std::optional<std::string> text;  ///< Nothing for a null.

    /// Only if it is written in the one plain way, since 007 and 7 are different keys.
    std::optional<std::int64_t> number() const;
  };

  /// Those of the folders that the file lies in, from the outermost.
  std::vector<PartitionKey> partition_keys(std::filesystem::path const& path);
}  // namespace sluice::io
