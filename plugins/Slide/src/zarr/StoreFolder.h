#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/StagedOutput.h"

namespace sluice::slide {
  /// Makes the folders that it lacks. Throws an `Error` that names the file.
  void write_file(std::filesystem::path const& path, std::string_view bytes);

  /// A folder in which to write the store for `target`. Throws `ConfigError` if something is there already, unless it
  /// is an empty folder or a store that holds only what Sluice wrote.
  std::unique_ptr<StagedOutput> stage_store(std::filesystem::path const& target);
}  // namespace sluice::slide
