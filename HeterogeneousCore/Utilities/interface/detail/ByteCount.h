#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice::detail {
  /// Reads a size like "4096", "64MiB" or "1.5 GB". None if it is no size, or 2^63 bytes or more.
  std::optional<std::int64_t> parse_byte_count(std::string_view text);
}  // namespace sluice::detail
