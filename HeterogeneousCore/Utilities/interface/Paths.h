#pragma once

#include <filesystem>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// The absolute path with every link followed, also a link to a file that does not exist yet.
  SLUICE_API std::filesystem::path resolved(std::filesystem::path path);
}  // namespace sluice
