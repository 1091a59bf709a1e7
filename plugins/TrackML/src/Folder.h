#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace sluice::trackml {
  struct EventFiles {
    std::uint64_t number;
    std::size_t input;  ///< Its folder's place among the job's inputs.
    std::filesystem::path cells;
    std::filesystem::path hits;
    std::optional<std::filesystem::path> truth;
    std::optional<std::filesystem::path> particles;
  };

  /// Whether it has a file named like detectors.csv, and one like event000000001-cells.csv.
  bool is_trackml_folder(std::string const& folder);

  /// Throws unless the folder has one.
  std::filesystem::path detectors_file(std::filesystem::path const& folder);

  /// Folder by folder, in the order of their numbers. Throws if a folder has none, or an event lacks a file.
  std::vector<EventFiles> list_events(std::vector<std::string> const& folders);
}  // namespace sluice::trackml
