#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Export.h"

// Where these fail, `errno` says why.

namespace sluice {
  /// Fails for what is no regular file, or is larger than `most_bytes`.
  SLUICE_API std::optional<std::string> read_whole(int file, std::size_t most_bytes);
  SLUICE_API std::optional<std::string> read_whole(std::filesystem::path const& file, std::size_t most_bytes);

  [[nodiscard]] SLUICE_API bool write_whole(int file, std::string_view bytes);
}  // namespace sluice
