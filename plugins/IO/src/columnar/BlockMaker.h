#pragma once

#include "plugins/IO/src/columnar/ColumnPlan.h"

// What `ColumnPlan::read` and `read_keys` do.

namespace sluice::io {
  std::shared_ptr<Block> make_block(ColumnPlan const& plan, std::size_t chunk, std::size_t begin, std::size_t end);
  std::shared_ptr<Block> make_groups(ColumnPlan const& plan, std::size_t chunk);
}  // namespace sluice::io
