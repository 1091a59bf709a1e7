#pragma once

#include <utility>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice {
  /// In `Extents`, a length that is given at run time.
  inline constexpr Index dynamic_extent = -1;

  /// The lengths of an `MdView`'s axes, as far as the compiler knows them.
  template <Index... Lengths>
  struct Extents {
    static_assert(sizeof...(Lengths) > 0, "there is at least one axis");
    static_assert(((Lengths >= 0 || Lengths == dynamic_extent) && ...), "a length is from 0, or dynamic_extent");

    static constexpr int rank = sizeof...(Lengths);
    static constexpr int rank_dynamic = ((Lengths == dynamic_extent ? 1 : 0) + ...);

    static constexpr Index static_extent(int axis) {
      Index length = 0;
      int at = 0;
      ((length = at++ == axis ? Lengths : length), ...);
      return length;
    }
  };

  namespace detail {
    template <int... Axes>
    Extents<(Axes * 0 + dynamic_extent)...> all_dynamic(std::integer_sequence<int, Axes...>);

    template <class Shape, int First, int... Axes>
    Extents<Shape::static_extent(First + Axes)...> axes_from(std::integer_sequence<int, Axes...>);

    template <class Shape, int Axis, int... Axes>
    Extents<(Axes == Axis ? dynamic_extent : Shape::static_extent(Axes))...> with_dynamic(
        std::integer_sequence<int, Axes...>);
  }  // namespace detail

  /// So many axes, with all lengths given at run time.
  template <int Count>
  using Dims = decltype(detail::all_dynamic(std::make_integer_sequence<int, Count>()));
}  // namespace sluice
