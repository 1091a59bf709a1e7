#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "plugins/IO/src/events/Layout.h"

// For a shard, which starts in the middle of a plain CSV file.

namespace sluice::io {
  /// Where the event after that of the row at `offset` starts; or `size`. It may give up, with nothing, once it knows
  /// that the row at `limit` is of the same event.
  std::optional<std::uint64_t> find_event_start(std::string const& path, Layout const& layout, Schema const& schema,
                                                std::uint64_t offset, std::uint64_t limit, std::uint64_t size);

  std::uint64_t count_lines_before(std::string const& path, std::uint64_t offset);
}  // namespace sluice::io
