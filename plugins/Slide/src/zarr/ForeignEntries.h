#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace sluice::slide {
  /// Describes the first file, folder or attribute in a Zarr store that `ZarrWriter` would not have put there.
  ///
  /// It goes by the store's own metadata, and so knows the stores of every release.
  std::optional<std::string> first_foreign_entry(std::filesystem::path const& store);
}  // namespace sluice::slide
