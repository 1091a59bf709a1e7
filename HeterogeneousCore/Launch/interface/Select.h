#pragma once

#include <concepts>

#include "HeterogeneousCore/Launch/interface/Scan.h"
#include "HeterogeneousCore/Launch/interface/detail/TileSelect.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  namespace detail {
    struct IsSet {
      template <std::integral T>
      SLUICE_KERNEL bool operator()(T flag) const {
        return flag != 0;
      }
    };

    /// Stands for a span whose elements are their own indices.
    struct OwnIndices {
      SLUICE_KERNEL Index operator[](Index i) const { return i; }
    };

    /// Stands for the span that is tested, so that a kernel loads each element once.
    struct TestedElements {};

    template <class Source, class Tested>
    SLUICE_KERNEL decltype(auto) element_of(Source const& source, Tested const& tested, Index i) {
      if constexpr (std::same_as<Source, TestedElements>) {
        return tested[i];
      } else {
        return source[i];
      }
    }

    template <class Tested, class Keep>
    SLUICE_KERNEL void count_kept(Team<> team, Extent size, Tested tested, Keep keep, Index length, View<Index> sums) {
      sum_own_chunk(team, resolve(size), length, sums, [&](Index i) { return static_cast<bool>(keep(tested[i])); });
    }

    template <class Tested, class Keep, class Source, class T>
    SLUICE_KERNEL void write_kept(Team<> team, Extent size, Tested tested, Keep keep, Index length,
                                  View<Index const> sums, Source source, View<T> out, Index* count) {
      scan_own_chunk(
          team, resolve(size), length, sums, count, [&](Index i) { return static_cast<bool>(keep(tested[i])); },
          [&](Index i, Index place) {
            if (keep(tested[i]) && place < out.capacity()) out[place] = element_of(source, tested, i);
          });
    }

    template <class Tested, class Keep, class Source, class T>
    SLUICE_KERNEL void select_tile(Team<SelectTile<T>> team, Extent size, Tested tested, Keep keep, Index length,
                                   View<TileWord> board, Source source, View<T> out, Index* count) {
      select_own_tile(
          team, resolve(size), length, board, [&](Index i) { return static_cast<bool>(keep(tested[i])); },
          [&](Index i) -> T { return element_of(source, tested, i); }, out, count);
    }

    template <bool WithDeviceCode, class GivenTested, class GivenKeep, class GivenSource, class T>
    void launch_select(Launcher& launcher, Extent size, GivenTested const& tested, GivenKeep const& keep,
                       GivenSource const& source, DeviceSpan<T> const& out, DeviceSpan<Index> const& count) {
      using Tested = InKernel<GivenTested>;
      using Keep = InKernel<GivenKeep>;
      using Source = InKernel<GivenSource>;
      if constexpr (sizeof(T) <= select_bytes_per_worker) {
        if (scans_by_tiles(launcher, capacity_of(size))) {
          auto const tiles = prepare_tiles<Index>(launcher, capacity_of(size), SelectTile<T>::longest);
          return launcher.launch_teams<select_tile<Tested, Keep, Source, T>>(
              tiles.count, size, tested, keep, tiles.length, tiles.board, source, out, count);
        }
      }
      auto const chunks = scan_chunks(launcher, capacity_of(size));
      auto const sums = launcher.scratch<Index>(chunks.summed);
      launcher.launch_teams<count_kept<Tested, Keep>>(chunks.summed, size, tested, keep, chunks.length, sums);
      launcher.launch_teams<write_kept<Tested, Keep, Source, T>>(chunks.count, size, tested, keep, chunks.length, sums,
                                                                 source, out, count);
    }

    template <bool WithDeviceCode, class Tested, class Keep, class Source, class T>
    DeviceSpan<T> select(Launcher& launcher, Extent size, Tested const& tested, Keep const& keep, Source const& source,
                         DeviceSpan<T> const& out, DeviceSpan<Index> const& count) {
      auto const kept = out.with_size(size_on_device(count, capacity_of(out)));
      if (count.address() == count_of(size)) {
        throw Error("select cannot write its count over the size of its input; give it a scalar of its own");
      }
      launcher.with_scratch([&] {
        launch_select<WithDeviceCode>(launcher, report_overflow(launcher, size), tested, keep, source, out, count);
        if (is_ever_less(capacity_of(out), capacity_of(size))) report_overflow(launcher, kept);
      });
      return kept;
    }

    template <bool WithDeviceCode, class In, class Keep, class Source, class T>
    DeviceSpan<T> select(Launcher& launcher, DeviceSpan<In> const& tested, Keep const& keep, Source const& source,
                         DeviceSpan<T> const& out, DeviceSpan<Index> const& count) {
      check_apart("select", tested, out);
      auto const watched = DeviceSpan<In const>::at(tested.address(), Overflow::watched(tested.size()));
      return select<WithDeviceCode>(launcher, tested.size(), watched, keep, source, out, count);
    }

    template <class Keep, class T>
    concept Predicate = std::predicate<InKernel<Keep>, T const&>;
  }  // namespace detail

  /// Writes to `out` the elements of `in` that `keep` accepts, in order, and to `count[0]` their number. Returns `out`
  /// with that size. If it is too small, nothing is written past it, and the size is reported as past its capacity.
  template <class In, detail::Predicate<In> Keep, class T, bool WithDeviceCode = detail::compiles_device_code>
    requires detail::CopyableTo<T, In>
  DeviceSpan<T> select(Launcher& launcher, DeviceSpan<In> const& in, Keep keep, DeviceSpan<T> const& out,
                       DeviceSpan<Index> const& count) {
    return detail::select<WithDeviceCode>(launcher, in, keep, detail::TestedElements{}, out, count);
  }

  /// Keeps the elements whose flag is not zero. A size on the device may be that of either.
  template <class In, std::integral Flag, class T, bool WithDeviceCode = detail::compiles_device_code>
    requires detail::CopyableTo<T, In>
  DeviceSpan<T> select(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<Flag> const& flags,
                       DeviceSpan<T> const& out, DeviceSpan<Index> const& count) {
    detail::check_same_capacity(flags, in);
    detail::check_apart("select", in, out);
    if (detail::is_on_device(in.size())) recorder_of(launcher).check_read_size(flags.size(), in.size());
    auto const tested = detail::is_on_device(in.size()) ? flags.with_size(in.size()) : flags;
    return detail::select<WithDeviceCode>(launcher, tested, detail::IsSet{}, DeviceSpan<T const>(in), out, count);
  }

  /// As `select`, but gives the indices of the elements that `keep` accepts.
  template <class In, detail::Predicate<In> Keep, bool WithDeviceCode = detail::compiles_device_code>
  DeviceSpan<Index> select_indices(Launcher& launcher, DeviceSpan<In> const& in, Keep keep,
                                   DeviceSpan<Index> const& out, DeviceSpan<Index> const& count) {
    return detail::select<WithDeviceCode>(launcher, in, keep, detail::OwnIndices{}, out, count);
  }

  /// Gives each index below `size` for which `keep(i)` holds, which may be called more than once for each.
  template <detail::Predicate<Index> Keep, bool WithDeviceCode = detail::compiles_device_code>
  DeviceSpan<Index> select_indices(Launcher& launcher, Extent size, Keep keep, DeviceSpan<Index> const& out,
                                   DeviceSpan<Index> const& count) {
    return detail::select<WithDeviceCode>(launcher, size, detail::OwnIndices{}, keep, detail::TestedElements{}, out,
                                          count);
  }

  /// Gives the indices of the flags that are not zero.
  template <std::integral Flag, bool WithDeviceCode = detail::compiles_device_code>
  DeviceSpan<Index> select_indices(Launcher& launcher, DeviceSpan<Flag> const& flags, DeviceSpan<Index> const& out,
                                   DeviceSpan<Index> const& count) {
    return select_indices(launcher, flags, detail::IsSet{}, out, count);
  }

  /// `out[i]` becomes `in[indices[i]]`. More indices than `out` holds are an error, and nothing is written.
  template <class In, class T, bool WithDeviceCode = detail::compiles_device_code>
    requires detail::CopyableTo<T, In>
  void gather(Launcher& launcher, DeviceSpan<Index const> const& indices, DeviceSpan<In> const& in,
              DeviceSpan<T> const& out) {
    detail::check_apart("gather", in, out);
    launcher.launch<detail::gather_element<T>>(detail::limited_to(indices.size(), out.size()), indices, in, out);
  }
}  // namespace sluice
