// Stands in for cuda/CubSort.cu in a build without the toolkit.

#include "HeterogeneousCore/Launch/interface/detail/CubSort.h"

namespace sluice::detail {
  bool try_cub_sort(Launcher&, DeviceSpan<std::uint32_t const> const&, KeyOrder, DeviceSpan<std::uint32_t> const&) {
    return false;
  }

  bool try_cub_sort(Launcher&, DeviceSpan<RadixItem> const&, int, DeviceSpan<RadixItem> const&) { return false; }
}  // namespace sluice::detail
