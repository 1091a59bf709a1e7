#pragma once

#include <type_traits>

#include "DataFormats/Array/interface/ArrayLayout.h"
#include "HeterogeneousCore/Kernel/interface/detail/Bounds.h"

namespace sluice {
  /// A strided array that the code holding the view may read, and write unless `T` is const. It owns nothing.
  ///
  /// With `--debug`, and in kernels on `emulated`, each index is checked against the length of its axis.
  template <class T, int MaxRank = detail::usual_max_rank>
  class ArrayView {
   public:
    using Layout = ArrayLayout<MaxRank>;
    using Shape = Axes<MaxRank>;

    SLUICE_KERNEL ArrayView(T* base, Layout const& layout, bool checked = false)
        : base_(base), layout_(layout), is_small_(layout.fits_32_bits()), checked_(checked) {}

    template <class Mutable>
      requires std::is_same_v<T, Mutable const>
    SLUICE_KERNEL ArrayView(ArrayView<Mutable, MaxRank> const& other)
        : ArrayView(other.base(), other.layout(), other.checked_) {}

    /// With one index for each axis.
    template <std::integral... Indices>
    SLUICE_KERNEL T& operator()(Indices... indices) const {
      std::int64_t place = layout_.offset;
      [[maybe_unused]] int axis = 0;
      ((place += check(indices, layout_.shape[axis]) * layout_.strides[axis], ++axis), ...);
      return detail::checked_cell(base_, place, checked_ && size() == 0);
    }

    /// By an element's number in C order.
    SLUICE_KERNEL T& flat(std::int64_t number) const {
      if (checked_) number = check(number, size());
      if (checked_ && size() == 0) return detail::checked_cell(base_, 0, true);
      return base_[is_small_ ? layout_.place_of(static_cast<std::int32_t>(number)) : layout_.place_of(number)];
    }

    /// False for the result of what cannot be done without a copy, or at all. It then has no elements.
    SLUICE_KERNEL bool ok() const { return layout_.ok(); }
    SLUICE_KERNEL Shape const& shape() const { return layout_.shape; }
    SLUICE_KERNEL std::int64_t size() const { return layout_.size(); }
    SLUICE_KERNEL Layout const& layout() const { return layout_; }
    /// What the layout counts from.
    SLUICE_KERNEL T* base() const { return base_; }

    // As in `ArrayLayout`.
    SLUICE_KERNEL ArrayView slice(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const {
      return {base_, layout_.slice(axis, first, count, step), checked_};
    }
    SLUICE_KERNEL ArrayView select(int axis, std::int64_t index) const {
      return {base_, layout_.select(axis, index), checked_};
    }
    SLUICE_KERNEL ArrayView transpose(Shape const& axes) const { return {base_, layout_.transpose(axes), checked_}; }
    SLUICE_KERNEL ArrayView transpose() const { return {base_, layout_.transpose(), checked_}; }
    SLUICE_KERNEL ArrayView broadcast_to(Shape const& shape) const {
      return {base_, layout_.broadcast_to(shape), checked_};
    }
    SLUICE_KERNEL ArrayView ravel(Order order = Order::c) const { return {base_, layout_.ravel(order), checked_}; }
    SLUICE_KERNEL ArrayView reshape(Shape const& shape, Order order = Order::c) const {
      return {base_, layout_.reshape(shape, order), checked_};
    }

    // For `launch`. Where `checked` is a constant, the checks cost nothing.
    using PackedForLaunch = ArrayView;
    ArrayView pack() const { return *this; }
    SLUICE_KERNEL static ArrayView unpack(ArrayView packed, bool checked) {
      packed.checked_ = checked;
      return packed;
    }

   private:
    template <class, int>
    friend class ArrayView;

    /// Returns what `check_bounds` does.
    SLUICE_KERNEL std::int64_t check(std::int64_t index, std::int64_t length) const {
      if (!checked_ || (index >= 0 && index < length)) return index;
      // The report holds 32 bits, and clamping leaves the index outside.
      return detail::check_bounds(
          static_cast<Index>(max<std::int64_t>(min<std::int64_t>(index, max_index), -max_index)),
          static_cast<Index>(min<std::int64_t>(length, max_index)));
    }

    T* base_;
    Layout layout_;
    bool is_small_;
    bool checked_;
  };
}  // namespace sluice
