#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

namespace sluice {
  /// The file may be compressed with gzip. Throws `Error`, which names it.
  nlohmann::json read_json(std::filesystem::path const& file);
}  // namespace sluice
