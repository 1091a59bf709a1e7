#include "HeterogeneousCore/Launch/interface/Association.h"

#include <bit>
#include <cstdint>

#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/Sort.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace {
    /// The items of no group form one more, numbered `groups`. Every key is read through here.
    SLUICE_KERNEL Index group_of(Index key, Index groups, Check has_group) {
      return has_group.require(key < groups, key) && key >= 0 ? key : groups;
    }

    /// A counting sort, which is stable because one thread runs it.
    SLUICE_KERNEL void associate_serially(Index, View<Index const> keys, Check has_group, View<Index> offsets,
                                          View<Index> targets) {
      Index const groups = offsets.size() - 1;
      Index const size = keys.size();
      for (Index i = 0; i < size; ++i) ++offsets[group_of(keys[i], groups, has_group)];
      Index end = 0;
      for (Index group = 0; group <= groups; ++group) offsets[group] = end += offsets[group];
      // Filled from its end, each group is left with the offset of its start.
      for (Index i = size - 1; i >= 0; --i) targets[--offsets[group_of(keys[i], groups, has_group)]] = i;
    }

    SLUICE_KERNEL void count_items(Index i, View<Index const> keys, Check has_group, View<Index> counts,
                                   View<detail::RadixItem> items) {
      Index const groups = counts.size() - 1;
      Index const group = group_of(keys[i], groups, has_group);
      if (group < groups) atomic_add(counts[group], 1);
      items[i] = {static_cast<std::uint32_t>(group), i};
    }

    /// The counts give the offsets. A radix sort orders the items, at a cost that no size of group changes.
    void associate_in_parallel(Launcher& launcher, DeviceSpan<Index const> const& keys, Check has_group,
                               DeviceSpan<Index> const& offsets, DeviceSpan<Index> const& targets) {
      auto const items = launcher.scratch<detail::RadixItem>(keys.size());
      auto const spare = launcher.scratch<detail::RadixItem>(keys.size());
      launcher.launch<count_items>(keys.size(), keys, has_group, offsets, items);
      exclusive_scan(launcher, offsets, offsets);
      auto const key_bits =
          static_cast<int>(std::bit_width(static_cast<std::uint32_t>(capacity_of(offsets).largest() - 1)));
      auto const sorted = detail::radix_sort(launcher, items, spare, key_bits);
      launcher.launch<detail::write_order<detail::RadixItem>>(keys.size(), sorted, targets);
    }
  }  // namespace

  void associate(Launcher& launcher, DeviceSpan<Index const> const& keys, DeviceSpan<Index> const& offsets,
                 DeviceSpan<Index> const& targets) {
    if (detail::is_ever_less(capacity_of(offsets), 1))
      throw Error("an association needs one more offset than groups, but has room for none");
    if (detail::is_ever_less(capacity_of(targets), capacity_of(keys))) {
      throw Error("an association of {} keys needs as many targets, but has room for {}", keys.capacity(),
                  targets.capacity());
    }
    detail::check_apart("associate", keys, offsets);
    detail::check_apart("associate", keys, targets);
    auto const all_offsets = offsets.with_size(capacity_of(offsets));
    constexpr Index longest_for_one_thread = 127;
    bool const is_short = detail::are_all_short(launcher, capacity_of(keys), longest_for_one_thread) &&
                          capacity_of(offsets).largest() <= 2 * longest_for_one_thread;
    launcher.with_scratch([&] {
      launcher.fill(all_offsets, 0);
      auto const has_group = launcher.check("an association has the key {}, which is past its last group");
      if (!detail::has_serial_teams(launcher) && !is_short)
        return associate_in_parallel(launcher, keys, has_group, all_offsets, targets);
      launcher.launch<associate_serially>(1, keys, has_group, all_offsets, targets);
    });
  }
}  // namespace sluice
