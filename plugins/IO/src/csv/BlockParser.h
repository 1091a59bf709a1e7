#pragma once

#include <memory>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/csv/BlockCutter.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  /// Parses rows into the schema's columns, up to the first bad line.
  std::shared_ptr<Block const> parse_block(TextBlock const& text, Schema const& schema);
}  // namespace sluice::io
