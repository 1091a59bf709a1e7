#pragma once

#include <filesystem>

namespace sluice::detail {
  /// Gives `to` the owner, group, mode and access control lists of `from`, as far as this process may; and if they are
  /// folders, each entry those of its namesake. Where it fails, `errno` says why.
  [[nodiscard]] bool copy_permissions(std::filesystem::path const& from, std::filesystem::path const& to);
}  // namespace sluice::detail
