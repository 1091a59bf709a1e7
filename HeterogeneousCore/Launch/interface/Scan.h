#pragma once

#include <concepts>

#include "HeterogeneousCore/Launch/interface/Launcher.h"

namespace sluice {
  namespace detail {
    /// Long inputs get longer chunks, not more, so that each team can add up the chunks before its own.
    inline Index scan_chunk_size(Index capacity) {
      constexpr Index shortest = 4096;
      constexpr Index most_chunks = 1024;
      return shortest * max(1, divide_up(capacity, shortest * most_chunks));
    }

    template <class T, class In>
    SLUICE_KERNEL void sum_chunk(Team<> team, View<In const> in, Index chunk, T* sums) {
      Index const first = team.index() * chunk;
      T const sum = team.sum(min(chunk, in.size() - first), [&](Index i) { return static_cast<T>(in[first + i]); });
      team.once([&] { sums[team.index()] = sum; });
    }

    template <class T, class In>
    SLUICE_KERNEL void scan_chunk(Team<> team, View<In const> in, Index chunk, T const* sums, T* out, T* total) {
      Index const first = team.index() * chunk;
      Index const left = in.size() - first;
      T const start = team.index() == 0 ? T{0} : team.sum(team.index(), [&](Index i) { return sums[i]; });
      T const sum = team.exclusive_scan(
          min(chunk, left), [&](Index i) { return static_cast<T>(in[first + i]); },
          [&](Index i, T before) { out[first + i] = start + before; });
      bool const last = left <= chunk && (left > 0 || team.index() == 0);
      if (total && last) team.once([&] { *total = start + sum; });
    }
  }  // namespace detail

  /// `out[i]` becomes the sum of the integers before `in[i]`, and `total[0]`, if given, the sum of all.
  /// `out` may be `in`.
  template <std::integral In, detail::AtomicInteger T, bool WithDeviceCode = detail::compiled_by_nvcc>
  void exclusive_scan(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<T> const& out,
                      std::type_identity_t<DeviceSpan<T>> const& total = {}) {
    using Value = std::remove_const_t<In>;
    if (out.capacity() != in.capacity()) detail::throw_size_mismatch(out.capacity(), in.capacity());
    launcher.with_scratch([&] {
      Index const chunk = detail::scan_chunk_size(in.capacity());
      Index const chunks = max(1, divide_up(in.capacity(), chunk));
      auto const sums = launcher.scratch<T>(chunks - 1);
      launcher.launch_teams<detail::sum_chunk<T, Value>>(chunks - 1, in, chunk, sums);
      launcher.launch_teams<detail::scan_chunk<T, Value>>(chunks, in, chunk, sums, out, total);
    });
  }
}  // namespace sluice
