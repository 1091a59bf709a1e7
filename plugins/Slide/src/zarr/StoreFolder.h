#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/StagedOutput.h"

namespace sluice::slide {
  /// Whether the folder has the metadata of a Zarr group or array.
  bool is_store(std::filesystem::path const& folder);

  /// Writes the whole file, or only its bytes from `offset` on. Makes the folders that it lacks. Throws an `Error` that
  /// names the file.
  void write_file(std::filesystem::path const& path, std::string_view bytes, std::optional<std::uint64_t> offset = {});

  /// A folder in which to write the store for `target`. Throws `ConfigError` if something is there already, unless it
  /// is an empty folder or a store that holds only what Sluice wrote.
  std::unique_ptr<StagedOutput> stage_store(std::filesystem::path const& target);
}  // namespace sluice::slide
