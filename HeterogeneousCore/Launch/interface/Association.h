#pragma once

#include "HeterogeneousCore/Launch/interface/Launcher.h"

namespace sluice {
  /// Lists the items of each group. `keys[i]` is the group of item `i`, or negative for none; `offsets` has a capacity
  /// of one more than the groups, and `targets` at least that of `keys`.
  ///
  /// Afterwards `targets` holds the items of group `g`, in rising order, from `offsets[g]` up to `offsets[g + 1]`.
  /// The items of no group follow those of the last. A key past the last group fails the event.
  SLUICE_API void associate(Launcher& launcher, DeviceSpan<Index const> const& keys, DeviceSpan<Index> const& offsets,
                            DeviceSpan<Index> const& targets);
}  // namespace sluice
