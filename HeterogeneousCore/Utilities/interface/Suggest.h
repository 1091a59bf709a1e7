#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// The end of a message about an unknown name: "; did you mean 'x'?", or the choices when none is near.
  SLUICE_API std::string suggest(std::string_view unknown, std::vector<std::string> const& known);
}  // namespace sluice
