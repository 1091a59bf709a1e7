#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice::detail {
  /// What `sluice inspect` and `sluice merge` do, which only the plugin with the formats knows.
  struct TableTools {
    std::string (*inspect)(std::string const& path) = nullptr;
    void (*merge)(std::vector<std::string> const& parts, std::string const& output) = nullptr;
  };

  /// That plugin's static initialiser fills it.
  SLUICE_API TableTools& table_tools() noexcept;
}  // namespace sluice::detail
