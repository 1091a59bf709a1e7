#pragma once

#include <cstdint>

#include "HeterogeneousCore/Launch/interface/Launcher.h"

namespace sluice::detail {
  /// A key and the place that it came from, aligned so that a small one moves in one instruction.
  template <class Key>
  struct alignas(alignof(Key) > 8 ? alignof(Key) : 8) SortItem {
    Key key;
    Index index;
  };

  using RadixItem = SortItem<std::uint32_t>;

  /// A stable sort of items whose keys have at most `key_bits` bits. It overwrites `items` and `spare`, which have the
  /// same size, and returns the one that holds the result. It takes scratch memory.
  SLUICE_API DeviceSpan<RadixItem> radix_sort(Launcher& launcher, DeviceSpan<RadixItem> const& items,
                                              DeviceSpan<RadixItem> const& spare, int key_bits);
}  // namespace sluice::detail
