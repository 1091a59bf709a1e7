#pragma once

#include <cstdint>
#include <utility>

#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"
#include "HeterogeneousCore/Launch/interface/detail/RadixSort.h"

// A stable sort under any order. Whatever `less` answers, it writes every place, and reads and writes no other.

namespace sluice::detail {
  inline constexpr Index first_run = 8;

  template <class T, class Compare>
  SLUICE_KERNEL void sort_run(Index run, View<T const> keys, View<SortItem<T>> items, Compare less) {
    Index const first = run * first_run;
    Index const end = first + min(first_run, keys.size() - first);
    for (Index i = first; i < end; ++i) {
      Index place = i;
      for (; place > first && less(keys[i], items[place - 1].key); --place) items[place] = items[place - 1];
      items[place] = {keys[i], i};
    }
  }

  /// Writes one piece of the merge of two neighbouring runs. `length` divides twice `run`.
  template <class T, class Compare>
  SLUICE_KERNEL void merge_piece(Index piece, View<SortItem<T> const> in, View<SortItem<T>> out, Index run,
                                 Index length, Compare less) {
    Index const size = in.size();
    Index const first = piece * length;
    if (first >= size) return;
    Index const left_begin = first / run / 2 * 2 * run;
    Index const left_end = left_begin + min(run, size - left_begin);
    Index const right_end = left_end + min(run, size - left_end);

    // Bisects for how much of the left run the earlier pieces take; the rest of them comes from the right run.
    Index const taken = first - left_begin;
    Index left = left_begin + max(0, taken - (right_end - left_end));
    for (Index most = min(first, left_end); left < most;) {
      Index const middle = left + (most - left) / 2;
      if (less(in[left_end + (first - middle - 1)].key, in[middle].key)) {
        most = middle;
      } else {
        left = middle + 1;
      }
    }

    Index right = left_end + (first - left);
    for (Index place = first, end = first + min(length, size - first); place < end; ++place) {
      bool const from_right = left == left_end || (right < right_end && less(in[right].key, in[left].key));
      out[place] = in[from_right ? right : left];
      right += from_right;
      left += !from_right;
    }
  }

  /// The result is in scratch memory.
  template <bool WithDeviceCode, class T, class Compare>
  DeviceSpan<SortItem<T>> merge_sort(Launcher& launcher, DeviceSpan<T const> const& keys, Compare less) {
    constexpr std::int64_t longest_serial_piece = 512;
    // The first launch, which reads the keys, checks their size.
    auto items = launcher.scratch<SortItem<T>>(Overflow::watched(keys.size()));
    auto spare = launcher.scratch<SortItem<T>>(items.size());
    launcher.launch<sort_run<T, InKernel<Compare>>>(pieces_of(capacity_of(keys), first_run), keys, items, less);
    for (std::int64_t run = first_run; run < capacity_of(keys).largest(); run *= 2) {
      auto const length =
          has_serial_teams(launcher) ? static_cast<Index>(min(2 * run, longest_serial_piece)) : first_run;
      launcher.launch<merge_piece<T, InKernel<Compare>>>(pieces_of(capacity_of(keys), length), items, spare,
                                                         static_cast<Index>(run), length, less);
      std::swap(items, spare);
    }
    return items;
  }
}  // namespace sluice::detail
