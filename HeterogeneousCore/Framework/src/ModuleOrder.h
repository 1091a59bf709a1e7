#pragma once

#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  /// Each module after those that it reads, with the source first. Throws `ConfigError` on a cycle.
  std::vector<std::size_t> module_order(Pipeline const& pipeline);
}  // namespace sluice::detail
