#include "HeterogeneousCore/Launch/interface/detail/ShortSort.h"

#include "HeterogeneousCore/Launch/interface/detail/RadixSort.h"

namespace sluice::detail {
  namespace {
    constexpr Index most_few_keys = 127;

    /// The keys that a worker sorts or merges. It is odd, so that neighbouring workers use different banks.
    constexpr Index run_keys = 9;
    static_assert(sort_tile == run_keys * Index{block_threads});

    template <class Word>
    struct Sequence {
      Word keys[sort_tile];
      std::uint16_t indices[sort_tile];
    };

    /// Each round merges from one into the other.
    template <class Word>
    struct Sequences {
      Sequence<Word> both[2];
    };

    template <class Word>
    SLUICE_KERNEL Index precedes(Word key, Index place, Word other_key, Index other_place) {
      return place < other_place ? key <= other_key : key < other_key;
    }

    template <class Word>
    SLUICE_KERNEL void write_key(View<Word const> keys, Index source, Index place, Word* sorted, Index* indices) {
      if (sorted) sorted[place] = keys[source];
      if (indices) indices[place] = source;
    }

    /// Small enough that a warp can be the team.
    template <class Word>
    struct FewKeys {
      Word keys[most_few_keys];
    };

    template <class Word>
    SLUICE_KERNEL void sort_few_keys(Team<FewKeys<Word>> team, View<Word const> keys, KeyOrder order, Word* sorted,
                                     Index* indices) {
      Index const size = keys.size();
      Word* const ordered = team.shared().keys;
      team.for_each(size, [&](Index i) { ordered[i] = order(keys[i]); });
      team.for_each(size, [&](Index i) {
        Index place = 0;
        for (Index j = 0; j < size; ++j) place += precedes(ordered[j], j, ordered[i], i);
        write_key(keys, i, place, sorted, indices);
      });
    }

    template <class Word>
    SLUICE_KERNEL void rank_run(Index first, Index size, Word const* from, Sequence<Word>& to) {
      Word own[run_keys];
      for (Index i = 0; i < run_keys; ++i) own[i] = first + i < size ? from[first + i] : ~Word{0};
      for (Index i = 0; i < run_keys; ++i) {
        Index place = first;
        for (Index j = 0; j < run_keys; ++j) place += precedes(own[j], j, own[i], i);
        to.keys[place] = own[i];
        to.indices[place] = static_cast<std::uint16_t>(first + i);
      }
    }

    /// Writes one run of the merge of two neighbouring stretches, which are `width` runs long. `end` is whole runs.
    template <class Word>
    SLUICE_KERNEL void merge_run(Index worker, Index width, Index end, Sequence<Word> const& from, Sequence<Word>& to) {
      Index const first = worker * run_keys;
      Index const left_begin = (worker & -(2 * width)) * run_keys;
      Index const left_end = min(left_begin + width * run_keys, end);
      Index const right_end = min(left_end + width * run_keys, end);

      // Bisects for how much of the left stretch the earlier workers take.
      Index left = max(left_begin, first - (right_end - left_end));
      for (Index most = min(first, left_end); left < most;) {
        Index const middle = (left + most) >> 1;
        bool const is_past = from.keys[left_end + first - middle - 1] < from.keys[middle];
        most = is_past ? middle : most;
        left = is_past ? left : middle + 1;
      }
      Index right = left_end + first - left;

      auto const key_at = [&](Index i) { return from.keys[min(i, end - 1)]; };
      Word left_key = key_at(left);
      Word right_key = key_at(right);
      for (Index i = 0; i < run_keys; ++i) {
        bool const from_right = (left == left_end) | ((right < right_end) & (right_key < left_key));
        Index const taken = from_right ? right : left;
        Word const next = key_at(taken + 1);
        to.indices[first + i] = from.indices[taken];
        to.keys[first + i] = from_right ? right_key : left_key;
        left_key = from_right ? left_key : next;
        right_key = from_right ? next : right_key;
        left += !from_right;
        right += from_right;
      }
    }

    /// The result goes to `tiles` unless this is the only one. The last run is padded with the greatest key, which a
    /// stable sort leaves behind all real ones.
    template <class Word>
    SLUICE_KERNEL void sort_own_tile(Team<Sequences<Word>> team, View<Word const> keys, KeyOrder order,
                                     SortItem<Word>* tiles, Word* sorted, Index* indices) {
      Index const first = team.index() * sort_tile;
      Index const size = min(sort_tile, keys.size() - first);
      if (size <= 0) return;
      Index const workers = divide_up(size, run_keys);
      auto& both = team.shared().both;
      team.for_each(size, [&](Index i) { both[1].keys[i] = order(keys[first + i]); });
      team.for_each(workers, [&](Index worker) { rank_run(worker * run_keys, size, both[1].keys, both[0]); });
      int latest = 0;
      for (Index width = 1; width < workers; width *= 2, latest ^= 1) {
        team.for_each(workers, [&](Index worker) {
          merge_run(worker, width, workers * run_keys, both[latest], both[latest ^ 1]);
        });
      }
      auto const& result = both[latest];
      if (keys.size() > sort_tile) {
        return team.for_each(size, [&](Index i) { tiles[first + i] = {result.keys[i], first + result.indices[i]}; });
      }
      team.for_each(size, [&](Index i) { write_key(keys, result.indices[i], i, sorted, indices); });
    }

    /// An item's place is the number of items before it in all tiles, which it finds by bisecting each.
    template <class Word>
    SLUICE_KERNEL void join_tiles(Index i, View<Word const> keys, SortItem<Word> const* tiles, Word* sorted,
                                  Index* indices) {
      Index const size = keys.size();
      if (size <= sort_tile || i >= size) return;
      auto const own = tiles[i];
      Index place = i % sort_tile;
      for (Index first = 0; first < size; first += sort_tile) {
        if (first == i - i % sort_tile) continue;
        Index before = first;
        for (Index most = min(first + sort_tile, size); before < most;) {
          Index const middle = (before + most) >> 1;
          bool const is_before = precedes(tiles[middle].key, first, own.key, i);
          before = is_before ? middle + 1 : before;
          most = is_before ? most : middle;
        }
        place += before - first;
      }
      write_key(keys, own.index, place, sorted, indices);
    }

    template <class Word>
    void sort_words(Launcher& launcher, DeviceSpan<Word const> const& keys, KeyOrder order,
                    DeviceSpan<Word> const& sorted, DeviceSpan<Index> const& indices) {
      auto const capacity = capacity_of(keys);
      if (capacity.largest() <= most_few_keys) {
        return launcher.launch_teams<sort_few_keys<Word>>(1, keys, order, sorted, indices);
      }
      if (capacity.largest() <= sort_tile) {
        return launcher.launch_teams<sort_own_tile<Word>>(1, keys, order, DeviceSpan<SortItem<Word>>{}, sorted,
                                                          indices);
      }
      launcher.with_scratch([&] {
        auto const to_join = capacity.map([](Index size) { return size > sort_tile ? size : 0; });
        auto const tiles = launcher.scratch<SortItem<Word>>(to_join);
        auto const checked = report_overflow(launcher, keys);
        launcher.launch_teams<sort_own_tile<Word>>(pieces_of(capacity, sort_tile), checked, order, tiles, sorted,
                                                   indices);
        launcher.launch<join_tiles<Word>>(to_join, checked, tiles, sorted, indices);
      });
    }
  }  // namespace

  void sort_short(Launcher& launcher, DeviceSpan<std::uint32_t const> const& keys, KeyOrder order,
                  DeviceSpan<std::uint32_t> const& sorted, DeviceSpan<Index> const& indices) {
    sort_words(launcher, keys, order, sorted, indices);
  }

  void sort_short(Launcher& launcher, DeviceSpan<std::uint64_t const> const& keys, KeyOrder order,
                  DeviceSpan<std::uint64_t> const& sorted, DeviceSpan<Index> const& indices) {
    sort_words(launcher, keys, order, sorted, indices);
  }
}  // namespace sluice::detail
