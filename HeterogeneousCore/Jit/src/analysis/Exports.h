#pragma once

#include "HeterogeneousCore/Jit/src/analysis/FusedModule.h"

// What modules that are no steps read of a chain. Each function gives a fused producer its outputs and its work, and
// returns the names that it wants at the chain's end.

namespace sluice::detail {
  /// The columns that a module declares, lists or computes on. Text stands for any type.
  Schema columns_wanted(Module const& module, InputPort const& input);

  /// One table with those columns. If they are none, the table has the members of the
  /// collection that the chain ends in, or else what its last step defines.
  Reach export_table(FusedModule& fused, Chain const& chain, Schema wanted);

  /// A table for each name that the chain defines and that the items of a writer's `columns` may choose, to be written
  /// beside the columns of the input. `adds_to_events` says that the input is a source with collections.
  Reach export_definitions(FusedModule& fused, Chain const& chain, std::vector<std::string> const& items,
                           bool adds_to_events);
}  // namespace sluice::detail
