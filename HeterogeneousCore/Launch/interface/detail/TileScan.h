#pragma once

#include "HeterogeneousCore/Launch/interface/detail/LookBack.h"

namespace sluice::detail {
  template <class T>
  struct ScanTile {
    static constexpr Index run = 128 / sizeof(T);  ///< The elements that one worker adds up.
    static constexpr Index runs = block_threads;
    static constexpr Index longest = run * runs;

    /// Each run has one more cell, in front, which also puts neighbouring runs into different banks.
    SLUICE_KERNEL static Index cell_before(Index i) { return i + static_cast<Index>(static_cast<unsigned>(i) / run); }

    T cells[longest + runs];
    T run_starts[runs];
    LookBack<T> look_back;
  };

  /// Calls `store(i, before, through)` for each element of one tile, with the sums of `value` without and with its own.
  /// All values of the tile are read first, so the scan may be in place. `total` may be null.
  template <class T, class Value, class Store>
  SLUICE_KERNEL void scan_own_tile(Team<ScanTile<T>> team, Index size, Index length, View<TileWord> board, T* total,
                                   Value value, Store store) {
    constexpr Index run = ScanTile<T>::run;
    Index const tile = take_tile(team, board, size, length);
    if (tile == no_tile) return;
    auto& shared = team.shared();
    Index const first = tile * length;
    Index const count = min(length, size - first);
    Index const runs = divide_up(count, run);

    for_each_loaded(
        team, count, [&](Index i) { return static_cast<T>(value(first + i)); },
        [&](Index i, T own) { shared.cells[ScanTile<T>::cell_before(i) + 1] = own; });
    team.for_each(runs * run - count, [&](Index i) { shared.cells[ScanTile<T>::cell_before(count + i) + 1] = 0; });
    team.for_each(runs, [&](Index which) {
      T* const cells = shared.cells + which * (run + 1);
      T sum = cells[0] = 0;
      for (Index i = 1; i <= run; ++i) cells[i] = sum += cells[i];
    });
    T const own_sum = team.exclusive_scan(
        runs, [&](Index which) { return shared.cells[which * (run + 1) + run]; },
        [&](Index which, T before) { shared.run_starts[which] = before; });

    T const start = sum_before_tile(team, board, tile, own_sum);
    struct Sums {
      T before;
      T through;
    };
    auto const sums_at = [&](Index i) {
      T const run_start = start + shared.run_starts[static_cast<unsigned>(i) / run];
      T const* const cell = shared.cells + ScanTile<T>::cell_before(i);
      return Sums{run_start + cell[0], run_start + cell[1]};
    };
    for_each_loaded(team, count, sums_at, [&](Index i, Sums sums) { store(first + i, sums.before, sums.through); });
    if (total && size - first <= length) team.once([&] { *total = start + own_sum; });
  }
}  // namespace sluice::detail
