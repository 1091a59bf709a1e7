#pragma once

#include "HeterogeneousCore/Jit/src/Program.h"

namespace sluice::detail {
  /// Throws `ConfigError`, which names the file.
  std::string read_source(std::filesystem::path const& file);

  /// Adds C++ text and the files that it includes to `headers`, so that the cache's key has all that the compiler will
  /// see. `file` is empty if the text is in none. Returns the name under which to include it.
  std::string add_source(std::vector<Header>& headers, std::string text, std::filesystem::path const& file);
}  // namespace sluice::detail
