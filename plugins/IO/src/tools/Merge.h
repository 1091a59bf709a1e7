#pragma once

#include <string>
#include <vector>

namespace sluice::io {
  /// `sluice merge`: `parts` are all files or all folders.
  void merge_parts(std::vector<std::string> const& parts, std::string const& output);
}  // namespace sluice::io
