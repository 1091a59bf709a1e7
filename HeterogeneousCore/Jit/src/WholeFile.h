#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// Where these fail, `errno` says why.

namespace sluice::detail {
  /// Fails for what is no regular file, or is larger than `most_bytes`.
  std::optional<std::string> read_whole(int file, std::size_t most_bytes);
  std::optional<std::string> read_whole(std::filesystem::path const& file, std::size_t most_bytes);

  [[nodiscard]] bool write_whole(int file, std::string_view bytes);
}  // namespace sluice::detail
