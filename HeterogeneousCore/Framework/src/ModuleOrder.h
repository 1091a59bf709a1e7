#pragma once

#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  /// The modules that are needed, each after those that it reads, with the source first. Throws `ConfigError` on a
  /// cycle.
  std::vector<std::size_t> module_order(Pipeline const& pipeline);
}  // namespace sluice::detail
