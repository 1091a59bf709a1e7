#pragma once

#include <algorithm>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/Math.h"

// A team's merge sort. It is stable, so both forms give the same result.

namespace sluice::detail {
  /// Two neighbouring runs: from `first` up to `middle`, and from there up to `end`.
  struct RunPair {
    SLUICE_KERNEL RunPair(Index member, Index run, Index count)
        : first(member & ~(run | (run - 1))),
          middle(first + min(run, count - first)),
          end(middle + min(run, count - middle)) {}

    Index first;
    Index middle;
    Index end;
  };

  /// Each value looks up how many of the other run come before it.
  template <class Team, class From, class To, class Compare>
  SLUICE_KERNEL void merge_runs(Team const& team, Index count, Index run, From& from, To& to, Compare const& less) {
    team.for_each(count, [&](Index i) {
      RunPair const pair(i, run, count);
      bool const is_left = i < pair.middle;
      auto const own = from[i];
      Index low = is_left ? pair.middle : pair.first;
      for (Index high = is_left ? pair.end : pair.middle; low < high;) {
        Index const probe = low + (high - low) / 2;
        if (is_left ? less(from[probe], own) : !less(own, from[probe])) {
          low = probe + 1;
        } else {
          high = probe;
        }
      }
      to[i - pair.middle + low] = own;
    });
  }

  template <class Team, class Array, class Spare, class Compare>
  SLUICE_KERNEL void sort_in_phases(Team const& team, Index count, Array& values, Spare& spare, Compare const& less) {
    for (std::int64_t run = 1; run < count; run *= 4) {
      merge_runs(team, count, static_cast<Index>(run), values, spare, less);
      // If one run is left already, this only copies it back.
      merge_runs(team, count, static_cast<Index>(min<std::int64_t>(2 * run, 1 << 30)), spare, values, less);
    }
  }

  template <class Array, class Spare, class Compare>
  void sort_serially(Index count, Array& values, Spare& spare, Compare const& less) {
    if (count < 2) return;
    auto const pass = [&](auto* from, auto* to, std::int64_t run) {
      for (std::int64_t first = 0; first < count; first += 2 * run) {
        auto* const middle = from + min<std::int64_t>(first + run, count);
        std::merge(from + first, middle, middle, from + min<std::int64_t>(first + 2 * run, count), to + first, less);
      }
    };
    // Through the last index, which a checked view then tests.
    auto* const sorted = &values[count - 1] - (count - 1);
    auto* const other = &spare[count - 1] - (count - 1);
    for (std::int64_t run = 1; run < count; run *= 4) {
      pass(sorted, other, run);
      pass(other, sorted, 2 * run);
    }
  }
}  // namespace sluice::detail
