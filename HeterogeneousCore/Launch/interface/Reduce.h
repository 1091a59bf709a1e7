#pragma once

#include "HeterogeneousCore/Launch/interface/detail/AlgorithmSupport.h"

namespace sluice {
  struct Sum {
    template <class T>
    SLUICE_KERNEL T operator()(T a, T b) const {
      return a + b;
    }
  };

  struct Min {
    template <class T>
    SLUICE_KERNEL T operator()(T a, T b) const {
      return min(a, b);
    }
  };

  struct Max {
    template <class T>
    SLUICE_KERNEL T operator()(T a, T b) const {
      return max(a, b);
    }
  };

  namespace detail {
    inline constexpr Index reduce_chunk = 4096;
    inline constexpr Index reduce_lanes = 256;

    template <class T, Index Lanes>
    struct ReduceLanes {
      T value[Lanes];
    };

    /// Folds each chunk of a level to one value. Nothing is padded, so a level above the size's last changes nothing.
    template <class T, class Combine, Index Lanes = reduce_lanes>
    SLUICE_KERNEL void reduce_level(Team<ReduceLanes<T, Lanes>> team, Extent whole, int level, T const* in, T* out,
                                    Combine combine, T initial, bool last) {
      Index size = resolve(whole);
      for (int below = 0; below < level; ++below) size = divide_up(size, reduce_chunk);
      Index const first = team.index() * reduce_chunk;
      Index const count = min(reduce_chunk, size - first);
      if (count <= 0) {
        if (last) team.once([&] { *out = initial; });
        return;
      }
      T* const lanes = team.shared().value;
      Index live = min(count, reduce_lanes);
      team.for_each(live, [&](Index lane) {
        T value = in[first + lane];
        for (Index i = lane + reduce_lanes; i < count; i += reduce_lanes) value = combine(value, in[first + i]);
        lanes[lane] = value;
      });
      while (live > 1) {
        Index const kept = divide_up(live, 2);
        team.for_each(live - kept, [&](Index lane) { lanes[lane] = combine(lanes[lane], lanes[lane + kept]); });
        live = kept;
      }
      team.once([&] { out[team.index()] = last ? combine(initial, lanes[0]) : lanes[0]; });
    }
  }  // namespace detail

  /// `result[0]` becomes `initial` combined with all of `in`. `combine` is associative and commutative; the order in
  /// which it is applied depends on the element count alone, so a float sum has the same bits everywhere.
  template <class In, class T, class Combine = Sum, bool WithDeviceCode = detail::compiled_by_nvcc>
    requires detail::CopyableTo<T, In>
  void reduce(Launcher& launcher, DeviceSpan<In> const& in, DeviceSpan<T> const& result,
              std::type_identity_t<T> initial = {}, Combine combine = {}) {
    detail::check_subspan(0, 1, result.capacity());
    launcher.with_scratch([&] {
      DeviceSpan<T const> values = detail::report_overflow(launcher, in);
      Extent const size = values.size();
      // With so few lanes, one thread of a GPU can be a team.
      constexpr auto few_lanes = static_cast<Index>(max<std::size_t>(1, 128 / sizeof(T)));
      if (detail::are_all_short(launcher, capacity_of(size), few_lanes)) {
        return launcher.launch_teams<detail::reduce_level<T, Combine, few_lanes>>(1, size, 0, values, result, combine,
                                                                                  initial, true);
      }
      for (int level = 0;; ++level) {
        auto const chunks = detail::pieces_of(capacity_of(values), detail::reduce_chunk, 1);
        bool const is_last = chunks.largest() == 1;
        auto const out = is_last ? result : launcher.scratch<T>(chunks);
        launcher.launch_teams<detail::reduce_level<T, Combine>>(chunks, size, level, values, out, combine, initial,
                                                                is_last);
        if (is_last) return;
        values = out;
      }
    });
  }
}  // namespace sluice
