#pragma once

#include <algorithm>
#include <cstddef>

#include "HeterogeneousCore/Kernel/interface/Bits.h"
#include "HeterogeneousCore/Launch/interface/detail/LookBack.h"

// A selection that reads its input once. Each warp packs what it keeps of a stretch of the tile into shared memory, and
// copies that out once the team knows how much the earlier tiles keep.

namespace sluice::detail {
  inline constexpr std::size_t select_bytes_per_worker = 160;

  /// The workers that share a stretch. Where they are no warp, the first of them packs it alone.
#ifdef SLUICE_DEVICE_PASS
  inline constexpr Index stretch_lanes = max(Gpu::warp_threads, 32U);
#else
  inline constexpr Index stretch_lanes = 32;
#endif

  template <class T>
  struct SelectTile {
    static constexpr Index stretches = block_threads / stretch_lanes;
    static constexpr auto longest =
        static_cast<Index>(block_threads * (select_bytes_per_worker / std::max(sizeof(T), sizeof(Index))));

    /// The elements are bytes here, since shared memory can have no constructor.
    SLUICE_KERNEL T* kept(Index stretch) { return reinterpret_cast<T*>(bytes) + stretch * (longest / stretches); }

    alignas(T) std::byte bytes[longest * sizeof(T)];
    Index counts[block_threads / 32];  ///< Enough for any device, so that the host knows the size.
    LookBack<Index> look_back;
  };

  /// All lanes of a warp call this together. It packs the elements from `first` to `end` that are kept, and counts
  /// them.
  template <class Threads, class T, class Keep, class Element>
  SLUICE_DETAIL_DEVICE Index pack_by_warp(Index lane, Index first, Index end, Keep keep, Element element, T* packed) {
    constexpr Index lanes = Threads::warp_threads;
    Index count = 0;
    auto const ones = [](auto bits) {
      if constexpr (lanes > 32) {
        return popcount(static_cast<std::uint32_t>(bits)) + popcount(static_cast<std::uint32_t>(bits >> 32));
      } else {
        return popcount(bits);
      }
    };
    auto const round = [&]<Index... Rows>(bool is_whole, std::integer_sequence<Index, Rows...>) {
      auto const index = [&](Index row) {
        return first + (is_whole ? row * lanes + lane : min(row * lanes + lane, end - first - 1));
      };
      T const elements[]{element(index(Rows))...};
      bool const is_kept[]{static_cast<bool>(keep(index(Rows)) & (is_whole || Rows * lanes + lane < end - first))...};
      auto const pack = [&](Index row) {
        auto const votes = Threads::ballot(is_kept[row]);
        if (is_kept[row]) packed[count + ones(votes & ((decltype(votes){1} << lane) - 1))] = elements[row];
        count += ones(votes);
      };
      (pack(Rows), ...);
    };
    constexpr std::make_integer_sequence<Index, loads_in_flight<T>> rows;
#ifdef SLUICE_DEVICE_PASS
#pragma unroll 1
#endif
    for (; end - first >= loads_in_flight<T> * lanes; first += loads_in_flight<T> * lanes) round(true, rows);
    if (first < end) round(false, rows);
    return count;
  }

  /// The same on any back end. Only the first lane's count is valid.
  template <class T, class Keep, class Element>
  SLUICE_KERNEL Index pack_stretch(Index lane, Index first, Index end, Keep keep, Element element, T* packed) {
#ifdef SLUICE_DEVICE_PASS
    if constexpr (Gpu::warp_threads > 1) return pack_by_warp<Gpu>(lane, first, end, keep, element, packed);
#endif
    Index count = 0;
    for (Index i = first; lane == 0 && i < end; ++i) {
      if (keep(i)) packed[count++] = element(i);
    }
    return count;
  }

  /// Writes `element(i)` to its place in `out` for each `i` of one tile for which `keep(i)` holds, and the number of
  /// all such to `total`. Both may be called for any index below `size`, and more than once.
  template <class T, class Keep, class Element>
  SLUICE_KERNEL void select_own_tile(Team<SelectTile<T>> team, Index size, Index length, View<TileWord> board,
                                     Keep keep, Element element, View<T> out, Index* total) {
    constexpr Index stretches = SelectTile<T>::stretches;
    constexpr Index lanes = stretch_lanes;
    Index const tile = take_tile(team, board, size, length);
    if (tile == no_tile) return;
    auto& shared = team.shared();
    Index const first = tile * length;
    auto const start_of = [&](Index stretch) { return first + min(stretch * (length / stretches), size - first); };
    auto const kept_before = [&](Index stretch) {
      Index sum = 0;
      for (Index other = 0; other < stretches; ++other) sum += other < stretch ? shared.counts[other] : 0;
      return sum;
    };

    team.for_each(stretches * lanes, [&](Index worker) {
      Index const stretch = worker / lanes;
      Index const count =
          pack_stretch(worker % lanes, start_of(stretch), start_of(stretch + 1), keep, element, shared.kept(stretch));
      if (worker % lanes == 0) shared.counts[stretch] = count;
    });
    Index const own_count = kept_before(stretches);
    Index const start = sum_before_tile(team, board, tile, own_count);
    team.for_each(stretches * lanes, [&](Index worker) {
      Index const stretch = worker / lanes;
      Index const place = start + kept_before(stretch);
      Index const fitting = min(shared.counts[stretch], out.capacity() - place);
      // The first write is partial, so that the warp's later ones are aligned to cache lines.
      Index i = worker % lanes - place % lanes;
      if (i >= 0 && i < fitting) out[place + i] = shared.kept(stretch)[i];
      for (i += lanes; i < fitting; i += lanes) out[place + i] = shared.kept(stretch)[i];
    });
    if (size - first <= length) team.once([&] { *total = start + own_count; });
  }
}  // namespace sluice::detail
