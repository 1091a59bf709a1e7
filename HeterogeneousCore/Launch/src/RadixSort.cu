// Sorts by one byte of the key at a time, lowest first. A short input takes one team for all passes; a long one takes a
// team per chunk, and launches of its own for each pass. The size on the device decides which.

#include "HeterogeneousCore/Launch/interface/detail/RadixSort.h"

#include <utility>

#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/detail/CubSort.h"

namespace sluice::detail {
  namespace {
    constexpr int digit_bits = 8;
    constexpr Index radix = 1 << digit_bits;
    constexpr int most_passes = 4;

    constexpr Index mask_bits = 32;
    constexpr Index masks_per_tile = 16;
    constexpr Index tile_items = masks_per_tile * mask_bits;

    constexpr Index longest_for_all_pairs = 192;
    constexpr Index longest_for_one_block = 4096;
    constexpr Index shortest_chunk = 2048;
    constexpr Index most_chunks = 1024;

    struct DigitCounts {
      Index counts[radix];
    };

    struct Workspace {
      Index places[most_passes][radix];              ///< Where the next item with each digit goes.
      std::uint32_t holders[masks_per_tile][radix];  ///< For each digit, a bit per item of the tile that has it.
      std::uint32_t keys[tile_items];
      Index indices[tile_items];
    };

    struct Chunk {
      Index first;
      Index size;
    };

    struct Strategy {
      bool serial;
      Index longest_for_one_team;

      SLUICE_KERNEL Index teams(Index capacity) const {
        return capacity <= longest_for_one_team ? 0 : min(divide_up(capacity, shortest_chunk), most_chunks);
      }

      SLUICE_KERNEL Index chunk_length(Index size) const { return max(shortest_chunk, divide_up(size, most_chunks)); }

      SLUICE_KERNEL Index chunks(Index size) const {
        return size <= longest_for_one_team ? 0 : divide_up(size, chunk_length(size));
      }

      SLUICE_KERNEL Chunk chunk(Index size, Index which) const {
        Index const first = which * chunk_length(size);
        return {first, min(chunk_length(size), size - first)};
      }
    };

    SLUICE_KERNEL Index digit_of(std::uint32_t key, int pass) {
      return static_cast<Index>((key >> (pass * digit_bits)) % radix);
    }

    /// Each item marks itself under its digit. The marks before its own then give its rank, whatever order they came
    /// in.
    SLUICE_KERNEL void distribute_tile(Team<Workspace> team, View<RadixItem> from, Chunk tile, int pass,
                                       View<RadixItem> to) {
      auto& shared = team.shared();
      Index* const places = shared.places[pass];
      team.for_each(tile.size, [&](Index i) {
        RadixItem const item = from[tile.first + i];
        shared.keys[i] = item.key;
        shared.indices[i] = item.index;
        add_within_team(shared.holders[i / mask_bits][digit_of(item.key, pass)], 1U << (i % mask_bits));
      });
      team.for_each(tile.size, [&](Index i) {
        Index const digit = digit_of(shared.keys[i], pass);
        Index const own = i / mask_bits;
        Index place = places[digit] + popcount(shared.holders[own][digit] & ((1U << (i % mask_bits)) - 1));
        for (Index mask = 0; mask < own; ++mask) place += popcount(shared.holders[mask][digit]);
        to[place] = {shared.keys[i], shared.indices[i]};
      });
      team.for_each(radix, [&](Index digit) {
        Index held = 0;
        for (auto& masks : shared.holders) {
          held += popcount(masks[digit]);
          masks[digit] = 0;
        }
        places[digit] += held;
      });
    }

    /// Moves the items of a chunk, in order, to the places of their digits.
    SLUICE_KERNEL void distribute(Team<Workspace> team, View<RadixItem> from, Chunk chunk, int pass, bool serial,
                                  View<RadixItem> to) {
      auto& shared = team.shared();
      if (serial) {
        return team.once([&] {
          for (Index i = 0; i < chunk.size; ++i) {
            RadixItem const item = from[chunk.first + i];
            to[shared.places[pass][digit_of(item.key, pass)]++] = item;
          }
        });
      }
      team.for_each(radix, [&](Index digit) {
        for (auto& masks : shared.holders) masks[digit] = 0;
      });
      for (Index done = 0; done < chunk.size; done += tile_items) {
        distribute_tile(team, from, {chunk.first + done, min(tile_items, chunk.size - done)}, pass, to);
      }
    }

    SLUICE_KERNEL Index comes_before(std::uint32_t key, Index place, std::uint32_t other_key, Index other_place) {
      return (key < other_key) | ((key == other_key) & (place < other_place));
    }

    SLUICE_KERNEL void sort_by_all_pairs(Team<Workspace> team, View<RadixItem> items, Index size, View<RadixItem> out) {
      static_assert(longest_for_all_pairs <= tile_items);
      auto& shared = team.shared();
      team.for_each(size, [&](Index i) {
        shared.keys[i] = items[i].key;
        shared.indices[i] = items[i].index;
      });
      team.for_each(size, [&](Index i) {
        std::uint32_t const key = shared.keys[i];
        Index place = 0;
        for (Index j = 0; j < size; ++j) place += comes_before(shared.keys[j], j, key, i);
        out[place] = {key, shared.indices[i]};
      });
    }

    SLUICE_KERNEL void place_by_rank(Index i, View<RadixItem const> items, View<RadixItem> out) {
      RadixItem const item = items[i];
      Index place = 0;
      for (Index j = 0, size = items.size(); j < size; ++j) place += comes_before(items[j].key, j, item.key, i);
      out[place] = item;
    }

    SLUICE_KERNEL void sort_short_input(Team<Workspace> team, View<RadixItem> items, View<RadixItem> spare, int passes,
                                        Strategy strategy) {
      Index const size = items.size();
      if (size > strategy.longest_for_one_team) return;
      auto const buffer = [&](int moves) { return moves % 2 == 0 ? items : spare; };
      auto const out = buffer(passes);
      if (size <= longest_for_all_pairs) return sort_by_all_pairs(team, items, size, out);

      auto& places = team.shared().places;
      team.for_each(radix, [&](Index digit) {
        for (auto& counts : places) counts[digit] = 0;
      });
      team.for_each(size, [&](Index i) {
        std::uint32_t const key = items[i].key;
        for (int pass = 0; pass < most_passes; ++pass) {
          if (pass < passes) add_within_team(places[pass][digit_of(key, pass)], 1);
        }
      });
      std::uint32_t const any_key = items[0].key;
      int moves = 0;
      for (int pass = 0; pass < passes; ++pass) {
        Index* const counts = places[pass];
        bool const all_share_the_digit = counts[digit_of(any_key, pass)] == size;
        if (all_share_the_digit) continue;
        team.exclusive_scan(
            radix, [&](Index digit) { return counts[digit]; },
            [&](Index digit, Index before) { counts[digit] = before; });
        distribute(team, buffer(moves), {0, size}, pass, strategy.serial, buffer(moves + 1));
        ++moves;
      }
      if (moves % 2 == passes % 2) return;
      auto const sorted = buffer(moves);
      team.for_each(size, [&](Index i) { out[i] = sorted[i]; });
    }

    /// The table lists the chunks digit by digit, so its scan gives each its first place for each digit.
    SLUICE_KERNEL void count_digits(Team<DigitCounts> team, View<RadixItem> items, int pass, Strategy strategy,
                                    View<Index> table, Index* table_size) {
      Index const chunks = strategy.chunks(items.size());
      if (team.index() == 0) team.once([&] { *table_size = chunks * radix; });
      if (team.index() >= chunks) return;
      auto const chunk = strategy.chunk(items.size(), team.index());
      Index* const counts = team.shared().counts;
      team.for_each(radix, [&](Index digit) { counts[digit] = 0; });
      team.for_each(chunk.size,
                    [&](Index i) { add_within_team(counts[digit_of(items[chunk.first + i].key, pass)], 1); });
      team.for_each(radix, [&](Index digit) { table[digit * chunks + team.index()] = counts[digit]; });
    }

    SLUICE_KERNEL void distribute_chunk(Team<Workspace> team, View<RadixItem> from, int pass, Strategy strategy,
                                        View<Index const> table, View<RadixItem> to) {
      Index const chunks = strategy.chunks(from.size());
      if (team.index() >= chunks) return;
      Index* const places = team.shared().places[pass];
      team.for_each(radix, [&](Index digit) { places[digit] = table[digit * chunks + team.index()]; });
      distribute(team, from, strategy.chunk(from.size(), team.index()), pass, strategy.serial, to);
    }

    void sort_long_input(Launcher& launcher, DeviceSpan<RadixItem> from, DeviceSpan<RadixItem> to, int passes,
                         Strategy strategy) {
      auto const teams = capacity_of(from).map([&](Index capacity) { return strategy.teams(capacity); });
      auto const table_size = launcher.scalar<Index>();
      // The short events of a batch have no team to write theirs.
      if (teams.batch()) launcher.fill(table_size, 0);
      auto const table = launcher.scratch<Index>(Overflow::watched(size_on_device(table_size, teams * radix)));
      for (int pass = 0; pass < passes; ++pass) {
        launcher.launch_teams<count_digits>(teams, from, pass, strategy, table, table_size);
        exclusive_scan(launcher, table, table);
        launcher.launch_teams<distribute_chunk>(teams, from, pass, strategy, table, to);
        std::swap(from, to);
      }
    }
  }  // namespace

  DeviceSpan<RadixItem> radix_sort(Launcher& launcher, DeviceSpan<RadixItem> const& items,
                                   DeviceSpan<RadixItem> const& spare, int key_bits) {
    int const passes = divide_up(key_bits, digit_bits);
    Index const largest = capacity_of(items).largest();
    if (passes == 0 || largest == 0) return items;
    if (are_all_short(launcher, capacity_of(items), longest_for_all_pairs)) {
      launcher.launch<place_by_rank>(items.size(), items, spare);
      return spare;
    }
    if (largest > longest_for_one_block && try_cub_sort(launcher, items, key_bits, spare)) return spare;
    bool const serial = has_serial_teams(launcher);
    Strategy const strategy{serial, serial ? longest_serial_input : longest_for_one_block};
    if (Overflow::batch(items.size()) || is_on_device(items.size()) || largest <= strategy.longest_for_one_team) {
      launcher.launch_teams<sort_short_input>(1, items, spare, passes, strategy);
    }
    if (largest > strategy.longest_for_one_team) sort_long_input(launcher, items, spare, passes, strategy);
    return passes % 2 == 0 ? items : spare;
  }
}  // namespace sluice::detail
