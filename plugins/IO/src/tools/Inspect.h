#pragma once

#include <string>

namespace sluice::io {
  /// What `sluice inspect` prints.
  std::string inspect_table(std::string const& path);
}  // namespace sluice::io
