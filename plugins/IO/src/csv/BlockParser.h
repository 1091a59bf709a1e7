#pragma once

#include <memory>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/csv/BlockCutter.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  /// Parses rows into the schema's columns, up to the first bad line. Text cells may point into the text, whose storage
  /// the block then shares.
  /// With `Layout::is_all_text` the columns are instead one of text for each named field, and then one of `uint64`
  /// with each row's line.
  std::shared_ptr<Block const> parse_block(TextBlock const& text, Schema const& schema);
}  // namespace sluice::io
