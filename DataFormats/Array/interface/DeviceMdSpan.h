#pragma once

#include <concepts>

#include "DataFormats/Array/interface/DeviceArray.h"
#include "DataFormats/Array/interface/MdView.h"
#include "HeterogeneousCore/Launch/interface/detail/SegmentedRow.h"

namespace sluice {
  /// A span of device memory with axes laid over it, which a kernel receives as an `MdView`. `mdspan` makes one.
  template <class T, class Shape, Order Layout = Order::c>
  class DeviceMdSpan : public detail::Handle {
    static constexpr int slowest = detail::slowest_axis<Shape, Layout>;

   public:
    using InKernel = MdView<T, Shape, Layout>;
    using Lengths = detail::Lengths<Shape, Extent>;

    /// Throws a `ShapeError` unless the lengths fit into the span's capacity.
    DeviceMdSpan(DeviceSpan<T> const& cells, Lengths const& lengths) : lengths_(lengths) {
      Capacity room = 1;
      for (int axis = 0; axis < Shape::rank; ++axis) {
        if (axis != slowest && detail::is_on_device(extent(axis))) {
          throw ShapeError("mdspan has a size on the device for axis {}; only the slowest, {}, can have one", axis,
                           slowest);
        }
        auto const length = capacity_of(extent(axis));
        if (length.largest() < 0) throw ShapeError("mdspan has a length of {} for axis {}", length.largest(), axis);
        room = axis == 0 ? length : room * length;
      }
      if (detail::is_ever_less(capacity_of(cells), room)) {
        throw ShapeError("mdspan has lengths that need {} elements, but its span holds {}", Extent(room).capacity(),
                         cells.capacity());
      }
      cells_ = DeviceSpan<T>::at(cells.address(), room);
    }

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    DeviceMdSpan(DeviceMdSpan<Mutable, Shape, Layout> const& other) : cells_(other.cells_), lengths_(other.lengths_) {}

    static constexpr int rank() { return Shape::rank; }
    Extent extent(int axis) const { return lengths_.values[axis]; }

    /// The memory that the axes cover, for copies and algorithms.
    DeviceSpan<T> const& span() const { return cells_; }

    /// For `launch`.
    template <class Parameter>
    Parameter as_argument() const {
      static_assert(std::is_convertible_v<InKernel, Parameter>,
                    "a kernel takes an mdspan as an MdView of its own type, extents and order, and an input as const");
      typename InKernel::Lengths lengths{};
      for (int axis = 0; axis < Shape::rank; ++axis) lengths.values[axis] = extent(axis).capacity();
      return InKernel(cells_.template as_argument<View<T>>(), lengths, extent(slowest).device_pointer());
    }

   private:
    template <class, class, Order>
    friend class DeviceMdSpan;

    DeviceSpan<T> cells_;
    Lengths lengths_;
  };

  /// Lays axes over the start of a span. It takes a length for each `dynamic_extent` of `Shape`: a number, a
  /// `Capacity`, or the `size()` of a product.
  template <class Shape, Order Layout = Order::c, class T, std::convertible_to<Extent>... Given>
  DeviceMdSpan<T, Shape, Layout> mdspan(DeviceSpan<T> const& cells, Given const&... given) {
    [[maybe_unused]] auto const as_extent = []<class Length>(Length const& length) -> Extent {
      if constexpr (std::integral<Length>) {
        if (!std::in_range<Index>(length)) throw ShapeError("mdspan has a length of {}, which is no Index", length);
        return static_cast<Index>(length);
      } else {
        return length;
      }
    };
    return {cells, detail::Lengths<Shape, Extent>::of(as_extent(given)...)};
  }

  /// With a length for each axis.
  template <Order Layout = Order::c, class T, std::convertible_to<Extent>... Given>
  auto mdspan(DeviceSpan<T> const& cells, Given const&... given) {
    return mdspan<Dims<sizeof...(Given)>, Layout>(cells, given...);
  }
}  // namespace sluice

namespace sluice::detail {
  template <class T, class Shape, Order Layout>
  inline constexpr ViewAccess access_of<MdView<T, Shape, Layout>> = access_of<View<T>>;

  /// The size whose overflow a launch has to report.
  template <class Parameter, class T, class Shape, Order Layout>
  Extent size_passed(DeviceMdSpan<T, Shape, Layout> const& given) {
    return given.extent(slowest_axis<Shape, Layout>);
  }

  template <class T, class Shape, Order Layout>
  struct Segmented<MdView<T, Shape, Layout>> {
    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& given) {
      Segmented packed{};
      if constexpr (std::is_convertible_v<Given const&, DeviceMdSpan<T, Shape, Layout>>) {
        // A cell size of 0 tells the packer that the elements are not one for each item of the launch.
        packed.cells = packer.rows(given.span().address(), 0);
        packed.room = packer.sizes(given.span().size());
        for (int axis = 0; axis < Shape::rank; ++axis)
          packed.lengths[axis] = packer.recorder.on_device(given.extent(axis));
      } else {
        packer.recorder.give_up("it passes an MdView to a kernel, and not the mdspan of a DeviceSpan");
      }
      return packed;
    }

    template <class At>
    SLUICE_KERNEL MdView<T, Shape, Layout> at(At place) const {
      Lengths<Shape, Index> own{};
      for (int axis = 0; axis < Shape::rank; ++axis) own.values[axis] = lengths[axis].capacity_at(place.event);
      return {View<T>(reinterpret_cast<T*>(cells.at(place.event)), room.capacity_at(place.event)), own,
              Overflow::count(lengths[slowest_axis<Shape, Layout>].at(place.event))};
    }

    Addresses cells;
    Sizes room;
    Sizes lengths[Shape::rank];
  };
}  // namespace sluice::detail
