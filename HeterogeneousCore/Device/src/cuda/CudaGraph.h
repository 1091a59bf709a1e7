#pragma once

#include <memory>
#include <span>

#include "HeterogeneousCore/Device/interface/detail/LaunchGraph.h"

namespace sluice::detail {
  /// For the current device. Null if the driver cannot make it, as when memory is short.
  std::unique_ptr<LaunchGraph> make_cuda_graph(std::span<KernelLaunch const> launches);
}  // namespace sluice::detail
