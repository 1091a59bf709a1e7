#pragma once

#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// Lowers ASCII letters only, whatever the locale.
  SLUICE_API std::string lower_case(std::string_view text);

  SLUICE_API bool equal_ignoring_case(std::string_view left, std::string_view right);

  /// Drops white space, no-break spaces and byte-order marks from both ends.
  SLUICE_API std::string_view trimmed(std::string_view text);
}  // namespace sluice
