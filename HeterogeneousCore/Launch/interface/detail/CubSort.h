#pragma once

#include <cstdint>

#include "HeterogeneousCore/Launch/interface/detail/KeyOrder.h"
#include "HeterogeneousCore/Launch/interface/detail/RadixSort.h"

// Hands a sort to CUB, which gives the same bits. That takes the cuda back end, and an event that has no others to
// merge with. Each function returns whether it has recorded the sort.

namespace sluice::detail {
  /// Only for floats and rising integers, whose number the host knows.
  SLUICE_API bool try_cub_sort(Launcher& launcher, DeviceSpan<std::uint32_t const> const& keys, KeyOrder order,
                               DeviceSpan<std::uint32_t> const& sorted);

  /// As `radix_sort`, of spans in scratch memory. It sorts their whole capacity.
  bool try_cub_sort(Launcher& launcher, DeviceSpan<RadixItem> const& items, int key_bits,
                    DeviceSpan<RadixItem> const& sorted);
}  // namespace sluice::detail
