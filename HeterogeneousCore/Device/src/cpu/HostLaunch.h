#pragma once

#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"

namespace sluice::detail {
  /// Runs one row on the calling thread, or on several if it is large and they are idle.
  void run_on_host(KernelInfo const& kernel, void const* row, Grid const& grid);
}  // namespace sluice::detail
