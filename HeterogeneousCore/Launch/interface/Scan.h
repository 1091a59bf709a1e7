#pragma once

#include <concepts>

#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"
#include "HeterogeneousCore/Launch/interface/detail/TileScan.h"

namespace sluice {
  namespace detail {
    /// A scan that is not by tiles is two launches: a team sums each chunk but the last, and then a team scans each.
    struct ScanChunks {
      Index length;
      Capacity count;
      Capacity summed;  ///< One less.
    };

    /// Long inputs get longer chunks, not more, so that each team can add up the chunks before its own.
    inline ScanChunks scan_chunks(Launcher const& launcher, Capacity capacity) {
      constexpr Index shortest = 4096;
      constexpr Index most_chunks = 1024;
      Index const largest = capacity.largest();
      if (has_serial_teams(launcher) && largest <= longest_serial_input) return {largest, 1, 0};
      Index const length = shortest * max(1, divide_up(largest, shortest * most_chunks));
      auto const count = pieces_of(capacity, length, 1);
      return {length, count, count.map([](Index chunks) { return chunks - 1; })};
    }

    template <class T, class Value>
    SLUICE_KERNEL void sum_own_chunk(Team<> team, Index size, Index length, View<T> sums, Value value) {
      Index const first = team.index() * length;
      if (size - first <= length) return;
      T const sum = team.sum(length, [&](Index i) { return static_cast<T>(value(first + i)); });
      team.once([&] { sums[team.index()] = sum; });
    }

    /// Calls `store(i, before)` for each element of the team's chunk. `total` may be null.
    template <class T, class Value, class Store>
    SLUICE_KERNEL void scan_own_chunk(Team<> team, Index size, Index length, View<T const> sums, T* total, Value value,
                                      Store store) {
      Index const first = team.index() * length;
      Index const left = size - first;
      if (left <= 0 && team.index() > 0) return;
      T const start = team.index() == 0 ? T{0} : team.sum(team.index(), [&](Index i) { return sums[i]; });
      T const sum = team.exclusive_scan(
          min(length, left), [&](Index i) { return static_cast<T>(value(first + i)); },
          [&](Index i, T before) { store(first + i, start + before); });
      if (total && left <= length) team.once([&] { *total = start + sum; });
    }

    template <class T, class Value>
    SLUICE_KERNEL void sum_chunk(Team<> team, Extent size, Value value, Index length, View<T> sums) {
      sum_own_chunk(team, resolve(size), length, sums, value);
    }

    template <class T, class Value, bool Inclusive>
    SLUICE_KERNEL void scan_chunk(Team<> team, Extent size, Value value, Index length, View<T const> sums, View<T> out,
                                  T* total) {
      scan_own_chunk(team, resolve(size), length, sums, total, value,
                     [&](Index i, T before) { out[i] = Inclusive ? before + static_cast<T>(value(i)) : before; });
    }

    template <class T, class Value, bool Inclusive>
    SLUICE_KERNEL void scan_tile(Team<ScanTile<T>> team, Extent size, Value value, Index length, View<TileWord> board,
                                 View<T> out, T* total) {
      scan_own_tile(team, resolve(size), length, board, total, value,
                    [&](Index i, T before, T through) { out[i] = Inclusive ? through : before; });
    }

    template <bool Inclusive, bool WithDeviceCode, class F, class T>
    void scan(Launcher& launcher, Extent size, F const& f, DeviceSpan<T> const& out, DeviceSpan<T> const& total) {
      using Value = InKernel<F>;
      static_assert(std::integral<ValueOf<Value>>, "a scan adds integers");
      check_same_capacity(size, out);
      if (total.address().pointer) check_subspan(0, 1, total.capacity());
      launcher.with_scratch([&] {
        size = report_overflow(launcher, size);
        if (scans_by_tiles(launcher, capacity_of(size))) {
          auto const tiles = prepare_tiles<T>(launcher, capacity_of(size), ScanTile<T>::longest);
          return launcher.launch_teams<scan_tile<T, Value, Inclusive>>(tiles.count, size, f, tiles.length, tiles.board,
                                                                       out, total);
        }
        auto const chunks = scan_chunks(launcher, capacity_of(size));
        auto const sums = launcher.scratch<T>(chunks.summed);
        launcher.launch_teams<sum_chunk<T, Value>>(chunks.summed, size, f, chunks.length, sums);
        launcher.launch_teams<scan_chunk<T, Value, Inclusive>>(chunks.count, size, f, chunks.length, sums, out, total);
      });
    }
  }  // namespace detail

  /// `out[i]` becomes the sum of the integers before `in[i]`, and `total[0]`, if given, the sum of all.
  /// `out` may be `in`.
  template <std::integral In, detail::AtomicInteger T, bool WithDeviceCode = detail::compiles_device_code>
  void exclusive_scan(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<T> const& out,
                      std::type_identity_t<DeviceSpan<T>> const& total = {}) {
    detail::scan<false, WithDeviceCode>(launcher, in.size(), detail::elements_of(in), out, total);
  }

  /// As `exclusive_scan`, but `out[i]` includes `in[i]`.
  template <std::integral In, detail::AtomicInteger T, bool WithDeviceCode = detail::compiles_device_code>
  void inclusive_scan(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<T> const& out,
                      std::type_identity_t<DeviceSpan<T>> const& total = {}) {
    detail::scan<true, WithDeviceCode>(launcher, in.size(), detail::elements_of(in), out, total);
  }

  /// The same two over `f(i)` for each `i` below `size`. `f` may be called more than once for an index.
  template <class F, detail::AtomicInteger T, bool WithDeviceCode = detail::compiles_device_code>
  void exclusive_scan(Launcher& launcher, Extent size, F const& f, DeviceSpan<T> const& out,
                      std::type_identity_t<DeviceSpan<T>> const& total = {}) {
    detail::scan<false, WithDeviceCode>(launcher, size, f, out, total);
  }

  template <class F, detail::AtomicInteger T, bool WithDeviceCode = detail::compiles_device_code>
  void inclusive_scan(Launcher& launcher, Extent size, F const& f, DeviceSpan<T> const& out,
                      std::type_identity_t<DeviceSpan<T>> const& total = {}) {
    detail::scan<true, WithDeviceCode>(launcher, size, f, out, total);
  }
}  // namespace sluice
