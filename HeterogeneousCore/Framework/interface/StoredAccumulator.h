#pragma once

#include <memory>
#include <string>

#include "HeterogeneousCore/Framework/interface/Accumulator.h"

namespace sluice {
  /// Makes a module anew from its entry in a provenance, which is JSON, and gives the kind of one of its accumulators.
  /// That turns the sums of several jobs into one table. Only a plugin that is loaded anyway can serve, so a data file
  /// never has code loaded.
  SLUICE_API AccumulatorKind stored_accumulator(std::string const& module_entry, std::string const& name);
}  // namespace sluice
