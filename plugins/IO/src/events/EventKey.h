#pragma once

#include <cstdint>

namespace sluice::io {
  /// A row's values in the columns that tell events apart; 0 for one that its file lacks.
  struct EventKey {
    std::uint64_t run = 0;
    std::uint64_t event = 0;
    std::uint64_t file = 0;   ///< In a table that was joined from several files.
    std::uint64_t block = 0;  ///< The luminosity block.

    bool operator==(EventKey const&) const = default;
  };
}  // namespace sluice::io
