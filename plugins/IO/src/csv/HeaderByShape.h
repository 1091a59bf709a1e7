#pragma once

#include <optional>
#include <string_view>

#include "plugins/IO/src/events/Layout.h"

namespace sluice::io {
  /// Like `read_preamble`, where no column's name is known: the header is the line whose shape most rows below it have.
  /// Throws if the file has none.
  std::optional<Layout> find_header_by_shape(std::string_view text, bool complete, std::string_view name);
}  // namespace sluice::io
