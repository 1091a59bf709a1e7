#pragma once

#include <cstdint>
#include <utility>

#include "HeterogeneousCore/Launch/interface/Launcher.h"

namespace sluice {
  struct Less {
    template <class T>
    SLUICE_KERNEL bool operator()(T const& a, T const& b) const {
      return a < b;
    }
  };

  namespace detail {
    inline constexpr Index first_run = 32;

    /// Each element finds its own place in its short run.
    template <class T, class Compare>
    SLUICE_KERNEL void sort_runs(Index i, View<T const> in, T* out, Compare less) {
      Index const first = i - i % first_run;
      Index const end = first + min(first_run, in.size() - first);
      Index place = first;
      for (Index j = first; j < end; ++j) place += (j < i ? !less(in[i], in[j]) : less(in[j], in[i])) ? 1 : 0;
      out[place] = in[i];
    }

    /// Each element finds its own place in the merge of its run with the neighbouring one.
    template <class T, class Compare>
    SLUICE_KERNEL void merge_runs(Index i, View<T const> in, T* out, Index run, Compare less) {
      Index const own = i - i % run;
      bool const on_left = i / run % 2 == 0;
      Index const other = on_left ? own + min(run, in.size() - own) : own - run;
      Index low = 0;
      Index high = min(run, in.size() - other);
      while (low < high) {
        Index const middle = low + (high - low) / 2;
        T const& rival = in[other + middle];
        if (on_left ? less(rival, in[i]) : !less(in[i], rival)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      out[min(own, other) + (i - own) + low] = in[i];
    }
  }  // namespace detail

  /// `out` becomes `in` in rising order; equal elements keep their order. The two must not overlap, and `less` must
  /// be a strict weak order, which `<` is not among NaNs.
  template <class In, class T, class Compare = Less, bool WithDeviceCode = detail::compiled_by_nvcc>
    requires detail::CopyableTo<T, In>
  void sort(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<T> const& out, Compare less = {}) {
    if (out.capacity() != in.capacity()) detail::throw_size_mismatch(out.capacity(), in.capacity());
    launcher.with_scratch([&] {
      int merges = 0;
      while ((std::int64_t{detail::first_run} << merges) < in.capacity()) ++merges;
      DeviceSpan<T> sorted(out.device_pointer(), in.size());
      auto spare = launcher.scratch<T>(merges > 0 ? in.size() : 0);
      if (merges % 2 == 1) std::swap(sorted, spare);
      launcher.launch<detail::sort_runs<T, Compare>>(in.size(), in, sorted, less);
      for (int merge = 0; merge < merges; ++merge) {
        launcher.launch<detail::merge_runs<T, Compare>>(in.size(), sorted, spare, detail::first_run << merge, less);
        std::swap(sorted, spare);
      }
    });
  }
}  // namespace sluice
