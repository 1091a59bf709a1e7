#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Shard.h"

// A dataset is a folder named like a table, in which each shard or part of a job writes a file of its own.

namespace sluice::io {
  /// Whether an output is to be one, as `out.parquet/` is.
  bool names_dataset(std::string const& path);

  /// Makes the folder, and returns the file for that share of the job. Throws a `ConfigError` if the folder has a table
  /// that would be read with the job's, but that the job does not replace.
  std::string open_part(std::string const& dataset, Shard shard);

  /// Throws unless those tables of the folder that are parts are all the parts of their job.
  void require_all_parts(std::filesystem::path const& folder, std::vector<std::string> const& names);

  /// Whether `open_part` could have named it.
  bool is_part_of_dataset(std::filesystem::path const& file);

  /// Whether it is named as libraries name the files that they cut one table into, like `part-3.parquet`.
  bool has_name_of_part(std::filesystem::path const& file);
}  // namespace sluice::io
