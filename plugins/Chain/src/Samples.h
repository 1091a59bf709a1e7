#pragma once

#include "HeterogeneousCore/Table/interface/DeclareTable.h"
#include "plugins/Chain/src/CheckSamples.h"

// The chain does next to no arithmetic, so its rate shows what the framework itself costs.

namespace sluice::chain {
  SLUICE_TABLE(Samples, (float, value));

  /// Sample `i` of an event starts as this plus `i`, which float32 holds exactly.
  inline Index first_value(std::uint64_t event) { return static_cast<Index>(event % ring_events); }
}  // namespace sluice::chain
