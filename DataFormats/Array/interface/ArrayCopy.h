#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "DataFormats/Array/interface/DeviceArray.h"
#include "HeterogeneousCore/Launch/interface/Launcher.h"

namespace sluice {
  enum class CopyMode { if_needed, always, never };

  namespace detail {
    /// Two layouts of one shape, with as few axes as they allow, and ordered so that the first is written evenly.
    template <int MaxRank>
    std::pair<ArrayLayout<MaxRank>, ArrayLayout<MaxRank>> simplified(ArrayLayout<MaxRank> const& to,
                                                                     ArrayLayout<MaxRank> const& from) {
      std::array<int, MaxRank> axes{};
      std::iota(axes.begin(), axes.end(), 0);
      std::stable_sort(axes.begin(), axes.begin() + to.rank(),
                       [&](int a, int b) { return abs(to.strides[a]) > abs(to.strides[b]); });
      ArrayLayout<MaxRank> target{{}, {}, to.offset};
      ArrayLayout<MaxRank> source{{}, {}, from.offset};
      for (int k = 0; k < to.rank(); ++k) {
        int const axis = axes[k];
        int const last = target.rank() - 1;
        std::int64_t length = to.shape[axis];
        if (length == 1) continue;
        if (last >= 0 && target.strides[last] == to.strides[axis] * length &&
            source.strides[last] == from.strides[axis] * length) {
          length *= target.shape[last];
          target.shape.rank = target.strides.rank = source.shape.rank = source.strides.rank = last;
        }
        target.add_axis(length, to.strides[axis]);
        source.add_axis(length, from.strides[axis]);
      }
      return {target, source};
    }

    template <int Rank, int MaxRank>
    ArrayLayout<Rank> with_max_rank(ArrayLayout<MaxRank> const& layout) {
      ArrayLayout<Rank> made{{}, {}, layout.offset};
      for (int axis = 0; axis < layout.rank(); ++axis) made.add_axis(layout.shape[axis], layout.strides[axis]);
      return made;
    }

    template <class Visit, int Rank>
    SLUICE_KERNEL void visit_few(Index i, ArrayLayout<Rank> const& to, ArrayLayout<Rank> const& from,
                                 Visit const& visit) {
      visit(to.place_of(i), from.place_of(i));
    }

    template <class Visit, int Rank>
    SLUICE_KERNEL void visit_many(Index i, Index threads, ArrayLayout<Rank> const& to, ArrayLayout<Rank> const& from,
                                  Visit const& visit) {
      for (std::int64_t n = i, size = to.size(); n < size; n += threads) visit(to.place_of(n), from.place_of(n));
    }

    /// Calls `visit(place_in_to, place_in_from)` in a kernel, for each element of two layouts of one shape.
    template <bool WithDeviceCode = compiles_device_code, class Visit, int MaxRank>
    void for_each_pair(Launcher& launcher, ArrayLayout<MaxRank> const& to, ArrayLayout<MaxRank> const& from,
                       Visit visit) {
      if (!std::ranges::equal(to.shape, from.shape)) {
        throw ShapeError("an array of shape {} cannot be copied to one of {}", detail::describe_axes(from.shape),
                         detail::describe_axes(to.shape));
      }
      if (to.size() == 0) return;
      auto const [target, source] = simplified(to, from);
      if constexpr (MaxRank > detail::usual_max_rank) {
        // Each thread carries the layouts.
        if (target.rank() <= detail::usual_max_rank) {
          return for_each_pair<WithDeviceCode>(launcher, with_max_rank<detail::usual_max_rank>(target),
                                               with_max_rank<detail::usual_max_rank>(source), visit);
        }
      }
      auto const threads = static_cast<Index>(min<std::int64_t>(to.size(), max_index));
      if (target.fits_32_bits() && source.fits_32_bits()) {
        launcher.launch<visit_few<Visit, MaxRank>>(threads, target, source, visit);
      } else {
        launcher.launch<visit_many<Visit, MaxRank>>(threads, threads, target, source, visit);
      }
    }

    template <int MaxRank>
    bool needs_copy(ArrayLayout<MaxRank> const& view, CopyMode mode) {
      return mode == CopyMode::always || (mode == CopyMode::if_needed && !view.ok());
    }

    template <class T>
    struct CopyElement {
      SLUICE_KERNEL void operator()(std::int64_t to_place, std::int64_t from_place) const {
        to[to_place] = from[from_place];
      }

      T* to;
      T const* from;
    };
  }  // namespace detail

  /// Between arrays of one shape, which must not overlap.
  template <class T, class From, int MaxRank, bool WithDeviceCode = detail::compiles_device_code>
    requires detail::CopyableTo<T, From>
  void copy_array(Launcher& launcher, DeviceArray<T, MaxRank> const& to, DeviceArray<From, MaxRank> const& from) {
    detail::for_each_pair<WithDeviceCode>(launcher, to.layout(), from.layout(),
                                          detail::CopyElement<T>{to.base(), from.base()});
  }

  /// A view wherever NumPy gives one, and otherwise a copy in scratch memory. One length may be -1.
  template <class T, int MaxRank, bool WithDeviceCode = detail::compiles_device_code>
  DeviceArray<T, MaxRank> reshape(Launcher& launcher, DeviceArray<T, MaxRank> const& array,
                                  std::type_identity_t<Axes<MaxRank>> const& shape, Order order = Order::c,
                                  CopyMode copy = CopyMode::if_needed) {
    if (!detail::needs_copy(array.layout().reshape(shape, order), copy) || !array.layout().packed_as(shape).ok()) {
      return array.reshape(shape, order);
    }
    using Cell = std::remove_const_t<T>;
    DeviceArray<Cell, MaxRank> const packed(launcher.scratch<Cell>(checked_size(array.size())), array.shape(), order);
    copy_array<Cell, T, MaxRank, WithDeviceCode>(launcher, packed, array);
    return packed.reshape(shape, order);
  }

  template <class T, int MaxRank, bool WithDeviceCode = detail::compiles_device_code>
  DeviceArray<T, MaxRank> ravel(Launcher& launcher, DeviceArray<T, MaxRank> const& array, Order order = Order::c,
                                CopyMode copy = CopyMode::if_needed) {
    if (!detail::needs_copy(array.layout().ravel(order), copy)) return array.ravel(order);
    return reshape<T, MaxRank, WithDeviceCode>(launcher, array, {-1}, order, CopyMode::always);
  }
}  // namespace sluice
