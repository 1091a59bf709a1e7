#pragma once

#include <optional>
#include <string_view>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/events/Layout.h"

namespace sluice::io {
  /// Works out a file's layout from what stands above its rows, and from the first of them.
  /// The header is the line that names the schema's columns. With an empty schema it is the one whose shape most rows
  /// have, and a file without one is refused.
  /// `text` is whole lines from the start of the file, and all of it if `complete`. Gives nothing if it takes more
  /// lines to tell. The answer does not depend on how many more lines there are in `text`.
  std::optional<Layout> read_preamble(std::string_view text, bool complete, Schema const& schema, std::string_view name,
                                      Renames const& renames = {});
}  // namespace sluice::io
