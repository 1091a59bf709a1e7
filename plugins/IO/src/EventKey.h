#pragma once

#include <cstdint>

namespace sluice::io {
  /// A row's values in the columns `run` and `event`; 0 for one that its file lacks.
  struct EventKey {
    std::uint64_t run = 0;
    std::uint64_t event = 0;

    bool operator==(EventKey const&) const = default;
  };
}  // namespace sluice::io
