#pragma once

#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// A piece of input as a message shows it: quoted, short, valid UTF-8 and free of control characters.
  SLUICE_API std::string excerpt(std::string_view text);
}  // namespace sluice
