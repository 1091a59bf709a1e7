#pragma once

#include <string>
#include <string_view>

#include "DataFormats/Array/interface/ArrayView.h"
#include "HeterogeneousCore/Memory/interface/Span.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice {
  /// A shape, an axis or an index does not suit an array.
  class SLUICE_API ShapeError : public Error {
   public:
    using Error::Error;
  };

  namespace detail {
    /// Like "(2, 3)".
    template <int MaxRank>
    std::string describe_axes(Axes<MaxRank> const& axes) {
      if (axes.rank < 0) return fmt::format("(more than {} axes)", MaxRank);
      std::string text;
      for (auto const value : axes) text += fmt::format("{}{}", text.empty() ? "" : ", ", value);
      return fmt::format("({}{})", text, axes.rank == 1 ? "," : "");
    }
  }  // namespace detail

  /// A strided array in device memory. It owns nothing and gives no element access; a kernel receives it as an
  /// `ArrayView`. What cannot be done throws a `ShapeError`.
  template <class T, int MaxRank = detail::usual_max_rank>
  class DeviceArray : public detail::Handle {
   public:
    using InKernel = ArrayView<T, MaxRank>;
    using Layout = ArrayLayout<MaxRank>;
    using Shape = Axes<MaxRank>;

    /// Wraps device memory from anywhere.
    explicit DeviceArray(T* device_pointer, Layout const& layout) : base_(device_pointer), layout_(layout) {
      if (!layout.ok()) throw ShapeError("an array has at most {} axes, of lengths from 0, and 2^63 elements", MaxRank);
    }

    /// Lays a shape over all of a span's capacity; one length may be -1.
    DeviceArray(DeviceSpan<T> const& span, Shape const& shape, Order order = Order::c)
        : DeviceArray(DeviceArray(span.device_pointer(), Layout::contiguous({span.capacity()})).reshape(shape, order)) {
    }

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    DeviceArray(DeviceArray<Mutable, MaxRank> const& other) : DeviceArray(other.base(), other.layout()) {}

    Shape const& shape() const { return layout_.shape; }
    std::int64_t size() const { return layout_.size(); }
    Layout const& layout() const { return layout_; }
    /// What the layout counts from.
    T* base() const { return base_; }

    // As in `ArrayLayout`.
    DeviceArray slice(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const {
      return with(layout_.slice(axis, first, count, step), "has no slice with the axis, first, count and step",
                  Axes<4>{axis, first, count, step});
    }
    DeviceArray select(int axis, std::int64_t index) const {
      return with(layout_.select(axis, index), "has no such axis and index as", Axes<2>{axis, index});
    }
    DeviceArray transpose(Shape const& axes) const {
      return with(layout_.transpose(axes), "cannot be transposed by the axes", axes);
    }
    DeviceArray transpose() const { return DeviceArray(base_, layout_.transpose()); }
    DeviceArray broadcast_to(Shape const& shape) const {
      return with(layout_.broadcast_to(shape), "cannot be broadcast to", shape);
    }
    /// Never copies; the function `reshape` may.
    DeviceArray reshape(Shape const& shape, Order order = Order::c) const {
      with(layout_.packed_as(shape), "cannot be reshaped to", shape);
      return with(layout_.reshape(shape, order), "needs a copy to be reshaped to", shape);
    }
    DeviceArray ravel(Order order = Order::c) const {
      return with(layout_.ravel(order), "is not contiguous, so it needs a copy to be ravelled to", Shape{size()});
    }

    /// For `launch`.
    template <class Parameter>
    Parameter as_argument() const {
      return ArrayView<T, MaxRank>(base_, layout_);
    }

   private:
    template <int Rank>
    DeviceArray with(Layout const& layout, std::string_view failure, Axes<Rank> const& given) const {
      if (!layout.ok())
        throw ShapeError("an array of shape {} {} {}", detail::describe_axes(shape()), failure,
                         detail::describe_axes(given));
      return DeviceArray(base_, layout);
    }

    T* base_;
    Layout layout_;
  };
}  // namespace sluice
