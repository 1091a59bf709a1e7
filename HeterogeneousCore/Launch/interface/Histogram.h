#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>

#include "HeterogeneousCore/Kernel/interface/detail/UniformBins.h"
#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"
#include "HeterogeneousCore/Launch/interface/detail/EdgeTable.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace detail {
    struct KeyBins {
      template <std::integral T>
      SLUICE_KERNEL Index operator()(T key, Index bins) const {
        // A negative key becomes a huge one.
        return static_cast<std::uint64_t>(key) < static_cast<std::uint64_t>(bins) ? static_cast<Index>(key) : no_bin;
      }
    };

    template <class T>
    struct TeamBins {
      static constexpr Index most = 4096;
      Index counts[most + 2];  ///< With a cell on either side, for what lies outside.
      std::conditional_t<std::floating_point<T>, EdgeTable<T>, NoShared> edges;
    };

    template <class T, class BinOf>
    SLUICE_KERNEL void count_bins(Team<TeamBins<T>> team, View<T const> in, Index chunk, BinOf bin_of,
                                  View<Index> counts, bool serial) {
      Index const bins = counts.size();
      Index const first = team.index() * chunk;
      Index const size = min(chunk, in.size() - first);
      if (size <= 0) return;
      auto const for_each_bin_hit = [&](auto add) {
        team.for_each(size, [&](Index i) {
          if (Index const bin = bin_of(in[first + i], bins); bin != no_bin) add(bin);
        });
      };
      if (serial) return for_each_bin_hit([&](Index bin) { add_within_team(counts[bin], 1); });
      if (bins > min(size, TeamBins<T>::most)) return for_each_bin_hit([&](Index bin) { atomic_add(counts[bin], 1); });
      Index* const own = team.shared().counts + 1;
      auto const count_by = [&](auto find) {
        for_each_loaded<2 * usual_loads>(
            team, size, [&](Index i) { return in[first + i]; },
            [&](Index, T value) { add_within_team(own[find(value, bins)], 1); });
      };
      team.for_each(bins + 2, [&](Index cell) { own[cell - 1] = 0; });
      if constexpr (!std::floating_point<T>) {
        count_by(bin_of);
      } else if (auto const lookup = team.shared().edges.fill(team, bin_of, bins)) {
        count_by(lookup);
      } else {
        for_each_bin_hit([&](Index bin) { add_within_team(own[bin], 1); });
      }
      team.for_each(bins, [&](Index bin) {
        if (own[bin] != 0) atomic_add(counts[bin], own[bin]);
      });
    }

    /// Each team ends by adding all its bins to the result, so long inputs get longer chunks, not more.
    inline Index histogram_chunk(Launcher const& launcher, Index size, Index bins) {
      constexpr Index step = 4096;
      constexpr Index most_chunks = 512;
      Index const fewest_steps = has_serial_teams(launcher) || bins > step / 4 ? 2 : 1;
      return step * max(fewest_steps, divide_up(size, step * most_chunks));
    }

    template <class T, class BinOf>
    SLUICE_KERNEL void count_element(Index i, View<T const> in, BinOf bin_of, View<Index> counts) {
      if (Index const bin = bin_of(in[i], counts.size()); bin != no_bin) atomic_add(counts[bin], 1);
    }

    template <bool WithDeviceCode, class In, class BinOf>
    void histogram(Launcher& launcher, DeviceSpan<In> const& in, BinOf bin_of, DeviceSpan<Index> const& counts) {
      check_apart("histogram", in, counts);
      bool const serial = has_serial_teams(launcher) && capacity_of(in).largest() <= longest_serial_input;
      Index const chunk = serial ? longest_serial_input
                                 : histogram_chunk(launcher, capacity_of(in).largest(), capacity_of(counts).largest());
      launcher.fill(counts, 0);
      if (!serial && are_all_short(launcher, capacity_of(in), 2 * block_threads)) {
        return launcher.launch<count_element<std::remove_const_t<In>, BinOf>>(in.size(), in, bin_of, counts);
      }
      launcher.launch_teams<count_bins<std::remove_const_t<In>, BinOf>>(
          pieces_of(capacity_of(in), chunk, min(capacity_of(in).largest(), 1)), in, chunk, bin_of, counts, serial);
    }
  }  // namespace detail

  /// `counts[k]` becomes the number of keys equal to `k`. Negative keys, and those past the last bin, are not counted.
  template <std::integral Key, bool WithDeviceCode = detail::compiles_device_code>
  void histogram(Launcher& launcher, DeviceSpan<Key> const& keys, DeviceSpan<Index> const& counts) {
    detail::histogram<WithDeviceCode>(launcher, keys, detail::KeyBins{}, counts);
  }

  /// Counts values in bins of equal width that cover [low, high). Values outside, and NaN, are not counted.
  template <std::floating_point T, bool WithDeviceCode = detail::compiles_device_code>
  void histogram(Launcher& launcher, DeviceSpan<T> const& values, double low, double high,
                 DeviceSpan<Index> const& counts) {
    detail::UniformBins const bins{low, high};
    if (!(low < high) || !std::isfinite((bins.high - bins.low) * capacity_of(counts).largest())) {
      throw Error("a histogram cannot range from {} to {}; it needs a positive, finite width", low, high);
    }
    detail::histogram<WithDeviceCode>(launcher, values, bins, counts);
  }
}  // namespace sluice
