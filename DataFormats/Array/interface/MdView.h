#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "DataFormats/Array/interface/ArrayLayout.h"
#include "DataFormats/Array/interface/Extents.h"
#include "HeterogeneousCore/Kernel/interface/View.h"

namespace sluice {
  namespace detail {
    /// The axis whose neighbours lie furthest apart.
    template <class Shape, Order Layout>
    inline constexpr int slowest_axis = Layout == Order::c ? 0 : Shape::rank - 1;

    /// A length for each axis.
    template <class Shape, class Length>
    struct Lengths {
      /// From the lengths that `Shape` leaves open.
      template <class... Given>
      static constexpr Lengths of(Given... given) {
        static_assert(sizeof...(Given) == Shape::rank_dynamic, "mdspan takes one length for each dynamic extent");
        Length const open[]{given..., 0};
        Lengths all{};
        for (int axis = 0, taken = 0; axis < Shape::rank; ++axis) {
          Index const fixed = Shape::static_extent(axis);
          all.values[axis] = fixed == dynamic_extent ? open[taken++] : Length(fixed);
        }
        return all;
      }

      Length values[Shape::rank];
    };
  }  // namespace detail

  /// A contiguous array with a fixed number of axes, like `std::mdspan`. It owns nothing; `mdspan` makes one.
  ///
  /// If the view beneath it is checked, so is each index, against the length of its axis.
  template <class T, class Shape, Order Layout = Order::c>
  class MdView {
    static constexpr int slowest = detail::slowest_axis<Shape, Layout>;
    using Axes = std::make_integer_sequence<int, Shape::rank>;

   public:
    using Lengths = detail::Lengths<Shape, Index>;

    /// For the core. If `slowest_on_device` is set, that axis's length in `lengths` is its capacity.
    constexpr MdView(View<T> cells, Lengths const& lengths, Index const* slowest_on_device = nullptr)
        : cells_(cells), lengths_(lengths), slowest_on_device_(slowest_on_device) {}

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    constexpr MdView(MdView<Mutable, Shape, Layout> const& other)
        : MdView(other.cells_, other.lengths_, other.slowest_on_device_) {}

    template <std::integral... Indices>
    SLUICE_KERNEL T& operator()(Indices... indices) const {
      static_assert(sizeof...(Indices) == Shape::rank, "an MdView takes one index for each axis");
      return cells_[place_of({static_cast<Index>(indices)...}, Axes())];
    }

    SLUICE_KERNEL T& operator[](Index i) const
      requires(Shape::rank == 1)
    {
      return (*this)(i);
    }

    static constexpr int rank() { return Shape::rank; }

    SLUICE_KERNEL Index extent(int axis) const {
      if (Shape::static_extent(axis) != dynamic_extent) return Shape::static_extent(axis);
      return detail::resolve({lengths_.values[axis], axis == slowest ? slowest_on_device_ : nullptr});
    }

    /// The number of elements.
    SLUICE_KERNEL Index size() const { return extent(slowest) * slowest_stride(); }
    SLUICE_KERNEL T* data() const { return cells_.data(); }

    /// What has this first index, with one axis less.
    SLUICE_KERNEL auto row(Index i) const
      requires(Layout == Order::c && Shape::rank > 1)
    {
      return select(i);
    }
    SLUICE_KERNEL auto rows(Index first, Index count) const
      requires(Layout == Order::c)
    {
      return slice(first, count);
    }

    /// What has this last index, with one axis less.
    SLUICE_KERNEL auto column(Index j) const
      requires(Layout == Order::fortran && Shape::rank > 1)
    {
      return select(j);
    }
    SLUICE_KERNEL auto columns(Index first, Index count) const
      requires(Layout == Order::fortran)
    {
      return slice(first, count);
    }

    // For `launch`.
    using PackedForLaunch = MdView;
    MdView pack() const { return *this; }
    SLUICE_KERNEL static MdView unpack(MdView const& packed, bool checked) {
      return {View<T>::unpack(packed.cells_, checked), packed.lengths_, packed.slowest_on_device_};
    }

   private:
    template <class, class, Order>
    friend class MdView;

    /// Only the view knows whether it is checked, so a subview does the check. Otherwise this compiles to nothing.
    SLUICE_KERNEL void check(int axis, Index first, Index count) const {
      static_cast<void>(cells_.subview(0, extent(axis)).subview(first, count));
    }

    /// The fastest index is only added, so that a loop over it becomes vector instructions.
    template <int... Steps>
    SLUICE_KERNEL Index place_of(Index const (&indices)[Shape::rank], std::integer_sequence<int, Steps...>) const {
      (check(Steps, indices[Steps], 1), ...);
      Index place = 0;
      auto const descend = [&](int axis) { place = (axis == slowest ? 0 : place * extent(axis)) + indices[axis]; };
      (descend(Layout == Order::c ? Steps : Shape::rank - 1 - Steps), ...);
      return place;
    }

    SLUICE_KERNEL Index slowest_stride() const {
      Index stride = 1;
      for (int axis = 0; axis < Shape::rank; ++axis) stride *= axis == slowest ? 1 : extent(axis);
      return stride;
    }

    SLUICE_KERNEL View<T> cells_of(Index first, Index count) const {
      // Without elements there is no index to get wrong, and `check` would find the view too short.
      if (slowest_stride() != 0) check(slowest, first, count);
      return cells_.subview(first * slowest_stride(), count * slowest_stride());
    }

    SLUICE_KERNEL auto select(Index index) const {
      constexpr int first = Layout == Order::c ? 1 : 0;
      using Rest = decltype(detail::axes_from<Shape, first>(std::make_integer_sequence<int, Shape::rank - 1>()));
      detail::Lengths<Rest, Index> lengths{};
      for (int axis = 0; axis < Rest::rank; ++axis) lengths.values[axis] = extent(first + axis);
      // With one axis both layouts are the same, and so they get one type.
      return MdView < T, Rest, Rest::rank == 1 ? Order::c : Layout > (cells_of(index, 1), lengths);
    }

    SLUICE_KERNEL auto slice(Index first, Index count) const {
      using Part = decltype(detail::with_dynamic<Shape, slowest>(Axes()));
      detail::Lengths<Part, Index> lengths{};
      for (int axis = 0; axis < Shape::rank; ++axis) lengths.values[axis] = axis == slowest ? count : extent(axis);
      return MdView<T, Part, Layout>(cells_of(first, count), lengths);
    }

    View<T> cells_;
    Lengths lengths_;
    Index const* slowest_on_device_;
  };

  /// Lays axes over the start of a view. It takes a length for each `dynamic_extent` of `Shape`.
  template <class Shape, Order Layout = Order::c, class T, std::integral... Given>
  SLUICE_KERNEL MdView<T, Shape, Layout> mdspan(View<T> const& cells, Given... given) {
    auto const lengths = detail::Lengths<Shape, Index>::of(static_cast<Index>(given)...);
    Index size = 1;
    for (Index const length : lengths.values) size *= length;
    return {cells.subview(0, size), lengths};
  }

  /// The same over memory of unknown size, whose indices are never checked.
  template <class Shape, Order Layout = Order::c, class T, std::integral... Given>
  SLUICE_KERNEL MdView<T, Shape, Layout> mdspan(T* cells, Given... given) {
    return mdspan<Shape, Layout>(View<T>(cells, max_index), given...);
  }

  /// With a length for each axis.
  template <Order Layout = Order::c, class T, std::integral... Given>
  SLUICE_KERNEL auto mdspan(View<T> const& cells, Given... given) {
    return mdspan<Dims<sizeof...(Given)>, Layout>(cells, given...);
  }

  template <Order Layout = Order::c, class T, std::integral... Given>
  SLUICE_KERNEL auto mdspan(T* cells, Given... given) {
    return mdspan<Dims<sizeof...(Given)>, Layout>(cells, given...);
  }
}  // namespace sluice
