#pragma once

#include <cstdint>

#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"
#include "HeterogeneousCore/Launch/interface/detail/KeyOrder.h"

// Sorts the numbers of short events on a GPU. One launch sorts each tile, and a second joins them if there are several.

namespace sluice::detail {
  inline constexpr Index sort_tile = 2304;
  inline constexpr Index longest_short_sort = 16 * sort_tile;

  /// A stable sort. `sorted` gets the keys and `indices` the permutation; either may be null.
  SLUICE_API void sort_short(Launcher& launcher, DeviceSpan<std::uint32_t const> const& keys, KeyOrder order,
                             DeviceSpan<std::uint32_t> const& sorted, DeviceSpan<Index> const& indices);
  SLUICE_API void sort_short(Launcher& launcher, DeviceSpan<std::uint64_t const> const& keys, KeyOrder order,
                             DeviceSpan<std::uint64_t> const& sorted, DeviceSpan<Index> const& indices);
}  // namespace sluice::detail
