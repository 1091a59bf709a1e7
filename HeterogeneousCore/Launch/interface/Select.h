#pragma once

#include <concepts>

#include "HeterogeneousCore/Launch/interface/Scan.h"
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

    template <class Tested, class Keep>
    SLUICE_KERNEL void count_kept(Team<> team, View<Tested const> tested, Keep keep, Index length, View<Index> sums) {
      sum_own_chunk(team, tested.size(), length, sums, [&](Index i) { return static_cast<bool>(keep(tested[i])); });
    }

    template <class Tested, class Keep, class Source, class T>
    SLUICE_KERNEL void write_kept(Team<> team, View<Tested const> tested, Keep keep, Index length,
                                  View<Index const> sums, Source source, View<T> out, Index* count) {
      scan_own_chunk(
          team, tested.size(), length, sums, count, [&](Index i) { return static_cast<bool>(keep(tested[i])); },
          [&](Index i, Index place) {
            if (keep(tested[i]) && place < out.capacity()) out[place] = source[i];
          });
    }

    /// `source` reaches the kernel as a `Source`.
    template <class Source, bool WithDeviceCode, class In, class Keep, class Given, class T>
    DeviceSpan<T> select(Launcher& launcher, DeviceSpan<In> const& tested, Keep keep, Given const& source,
                         DeviceSpan<T> const& out, DeviceSpan<Index> const& count) {
      using Tested = std::remove_const_t<In>;
      check_apart("select", tested, out);
      auto const kept = out.with_size(size_on_device(count, capacity_of(out)));
      if (count.address() == count_of(tested.size())) {
        throw Error("select cannot write its count over the size of its input; give it a scalar of its own");
      }
      launcher.with_scratch([&] {
        auto const chunks = scan_chunks(launcher, capacity_of(tested));
        auto const sums = launcher.scratch<Index>(chunks.summed);
        auto const in = report_overflow(launcher, tested);
        launcher.launch_teams<count_kept<Tested, Keep>>(chunks.summed, in, keep, chunks.length, sums);
        launcher.launch_teams<write_kept<Tested, Keep, Source, T>>(chunks.count, in, keep, chunks.length, sums, source,
                                                                   out, count);
        if (is_ever_less(capacity_of(out), capacity_of(tested))) report_overflow(launcher, kept);
      });
      return kept;
    }

    template <class T>
    SLUICE_KERNEL void gather_element(Index i, View<Index const> indices, View<T const> in, View<T> out) {
      out[i] = in[indices[i]];
    }
  }  // namespace detail

  /// Writes to `out` the elements of `in` that `keep` accepts, in order, and to `count[0]` their number. Returns `out`
  /// with that size. If it is too small, nothing is written past it, and the size is reported as past its capacity.
  template <class In, std::predicate<In const&> Keep, class T, bool WithDeviceCode = detail::compiled_by_nvcc>
    requires detail::CopyableTo<T, In>
  DeviceSpan<T> select(Launcher& launcher, DeviceSpan<In> const& in, Keep keep, DeviceSpan<T> const& out,
                       DeviceSpan<Index> const& count) {
    return detail::select<View<T const>, WithDeviceCode>(launcher, in, keep, in, out, count);
  }

  /// Keeps the elements whose flag is not zero. A size on the device may be that of either.
  template <class In, std::integral Flag, class T, bool WithDeviceCode = detail::compiled_by_nvcc>
    requires detail::CopyableTo<T, In>
  DeviceSpan<T> select(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<Flag> const& flags,
                       DeviceSpan<T> const& out, DeviceSpan<Index> const& count) {
    detail::check_same_capacity(flags, in);
    detail::check_apart("select", in, out);
    if (detail::is_on_device(in.size())) recorder_of(launcher).check_read_size(flags.size(), in.size());
    auto const tested = detail::is_on_device(in.size()) ? flags.with_size(in.size()) : flags;
    return detail::select<View<T const>, WithDeviceCode>(launcher, tested, detail::IsSet{}, in, out, count);
  }

  /// As `select`, but gives the indices of the elements that `keep` accepts.
  template <class In, std::predicate<In const&> Keep, bool WithDeviceCode = detail::compiled_by_nvcc>
  DeviceSpan<Index> select_indices(Launcher& launcher, DeviceSpan<In> const& in, Keep keep,
                                   DeviceSpan<Index> const& out, DeviceSpan<Index> const& count) {
    return detail::select<detail::OwnIndices, WithDeviceCode>(launcher, in, keep, detail::OwnIndices{}, out, count);
  }

  /// Gives the indices of the flags that are not zero.
  template <std::integral Flag, bool WithDeviceCode = detail::compiled_by_nvcc>
  DeviceSpan<Index> select_indices(Launcher& launcher, DeviceSpan<Flag> const& flags, DeviceSpan<Index> const& out,
                                   DeviceSpan<Index> const& count) {
    return select_indices(launcher, flags, detail::IsSet{}, out, count);
  }

  /// `out[i]` becomes `in[indices[i]]`. More indices than `out` holds are an error, and nothing is written.
  template <class In, class T, bool WithDeviceCode = detail::compiled_by_nvcc>
    requires detail::CopyableTo<T, In>
  void gather(Launcher& launcher, DeviceSpan<Index const> const& indices, DeviceSpan<In> const& in,
              DeviceSpan<T> const& out) {
    detail::check_apart("gather", in, out);
    launcher.launch<detail::gather_element<T>>(detail::limited_to(indices.size(), out.size()), indices, in, out);
  }
}  // namespace sluice
