#pragma once

#include <cstdint>

#include "HeterogeneousCore/Launch/interface/Launcher.h"
#include "plugins/Clue/src/Settings.h"

// Ordering the tiles and searching them take time in proportion to the pairs of hits that share one. So those pairs are
// counted first, which takes one pass over the tiles.

namespace sluice::clue {
  inline constexpr Index tiles_per_team = 4096;

  SLUICE_KERNEL std::int64_t pairs_among(Index hits) {
    // Vectors multiply unsigned factors of 32 bits in one step.
    auto const count = static_cast<std::uint32_t>(hits);
    return static_cast<std::int64_t>(std::uint64_t{count} * (count - 1) / 2);
  }

  SLUICE_KERNEL void count_pairs(Team<> team, View<Index const> starts, std::int64_t* sums) {
    Index const tiles = starts.size() - 1;
    Index const first = team.index() * tiles_per_team;
    auto const sum = team.sum(min(tiles_per_team, tiles - first),
                              [&](Index i) { return pairs_among(starts[first + i + 1] - starts[first + i]); });
    team.once([&] { sums[team.index()] = sum; });
  }

  SLUICE_KERNEL void check_pairs(Team<> team, View<std::int64_t const> sums, View<Index const> starts, PairLimit limit,
                                 Check few_enough) {
    auto const pairs = team.sum(sums.size(), [&](Index i) { return sums[i]; });
    team.once([&] { few_enough.require(pairs <= limit.base + limit.per_hit * starts[starts.size() - 1], pairs); });
  }

  /// Fails the event if it has too many. `starts` has each tile's first place, and then the number of hits.
  inline void limit_pairs(Launcher& launcher, Capacity hits, DeviceSpan<Index> const& starts, PairLimit limit) {
    // Most events have too few hits to pass the limit, and get no team.
    auto const teams = hits.zip(capacity_of(starts), [&](Index count, Index tiles_and_one) {
      return pairs_among(count) <= limit.base ? 0 : divide_up(tiles_and_one - 1, tiles_per_team);
    });
    auto const sums = launcher.scratch<std::int64_t>(teams);
    launcher.launch_teams<count_pairs>(teams, starts, sums);
    auto const few_enough = launcher.check(
        "its hits are too crowded: {} pairs share a tile, which is more than max_pairs allows; lower dc, merge hits "
        "that coincide, or set max_pairs to that number");
    launcher.launch_teams<check_pairs>(teams.map([](Index count) { return min(count, 1); }), sums, starts, limit,
                                       few_enough);
  }
}  // namespace sluice::clue
