#pragma once

#include "HeterogeneousCore/Launch/interface/Recorder.h"
#include "HeterogeneousCore/Launch/src/Plan.h"

namespace sluice::detail {
  /// Adds a row to `group` that does the copy in a kernel. Both ends must be device or pinned memory.
  void add_copy_row(Group& group, Copy const& copy);
}  // namespace sluice::detail
