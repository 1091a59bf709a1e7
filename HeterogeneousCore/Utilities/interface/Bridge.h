#pragma once

#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// A bridge is a library of Sluice's that links to a large one of others, so that only a job that needs it loads it.
  /// Loads one for good, and returns its symbol `sluice_bridge`. Throws a `ConfigError` that has `remedy` in it.
  SLUICE_API void* load_bridge(std::string_view name, std::string_view remedy);
}  // namespace sluice
