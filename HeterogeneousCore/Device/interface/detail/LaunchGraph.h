#pragma once

#include <cstddef>
#include <vector>

#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"

// Not for users.

namespace sluice::detail {
  class StreamImpl;

  struct KernelLaunch {
    KernelInfo const* kernel;
    Grid grid;
    void const* first_row;  ///< On the host. It is read during the call that is given it.
  };

  /// A launch that has a copy of its first row.
  struct KeptLaunch {
    explicit KeptLaunch(KernelLaunch const& launch) { assign(launch); }

    void assign(KernelLaunch const& launch) {
      auto const* const start = static_cast<std::byte const*>(launch.first_row);
      kernel = launch.kernel;
      grid = launch.grid;
      first_row.assign(start, start + kernel->row_bytes);
    }

    KernelInfo const* kernel = nullptr;
    Grid grid{};
    std::vector<std::byte> first_row;
  };

  /// Kernels that run one after another, and that one call gives to a stream.
  class LaunchGraph {
   public:
    virtual ~LaunchGraph() = default;

    /// New arguments for the kernel at that place. What has been given to a stream keeps the old ones.
    virtual void change(std::size_t place, KernelLaunch const& launch) = 0;
    virtual void launch(StreamImpl& stream) = 0;
  };
}  // namespace sluice::detail
