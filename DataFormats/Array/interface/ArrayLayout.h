#pragma once

#include <cstdint>
#include <initializer_list>

#include "HeterogeneousCore/Kernel/interface/Math.h"

namespace sluice {
  /// Which axis runs fastest: the last, or the first.
  enum class Order { c, fortran };

  namespace detail {
    inline constexpr int usual_max_rank = 6;
  }

  /// A number for each axis. Given more than fit, it has a rank of -1, and so has what is made from it.
  template <int MaxRank = detail::usual_max_rank>
  struct Axes {
    constexpr Axes() = default;
    constexpr Axes(std::initializer_list<std::int64_t> list) {
      for (auto const value : list) push_back(value);
    }

    constexpr void push_back(std::int64_t value) {
      if (rank >= 0 && rank < MaxRank) {
        values[rank++] = value;
      } else {
        rank = -1;
      }
    }

    constexpr std::int64_t& operator[](int axis) { return values[axis]; }
    constexpr std::int64_t operator[](int axis) const { return values[axis]; }
    constexpr std::int64_t const* begin() const { return values; }
    constexpr std::int64_t const* end() const { return values + (rank < 0 ? 0 : rank); }

    int rank = 0;
    std::int64_t values[MaxRank] = {};
  };

  /// Where the elements of an array lie, in elements from some address. Strides may be negative or 0.
  ///
  /// What cannot be done gives a layout that is not `ok()`, and so does anything done to that.
  template <int MaxRank = detail::usual_max_rank>
  struct ArrayLayout {
    using Shape = Axes<MaxRank>;

    SLUICE_KERNEL static ArrayLayout contiguous(Shape const& shape, Order order = Order::c) {
      ArrayLayout made{shape, shape};
      std::int64_t stride = 1;
      for (int k = 0; k < shape.rank; ++k) {
        int const axis = made.nth_fastest(k, order);
        std::int64_t const length = max<std::int64_t>(shape[axis], 1);
        if (shape[axis] < 0 || stride > INT64_MAX / length) return failed();
        made.strides[axis] = stride;
        stride *= length;
      }
      return made;
    }

    SLUICE_KERNEL bool ok() const { return shape.rank >= 0; }
    SLUICE_KERNEL int rank() const { return shape.rank; }

    SLUICE_KERNEL std::int64_t size() const {
      std::int64_t size = ok() ? 1 : 0;
      for (auto const length : shape) size *= length;
      return size;
    }

    /// The stride of an axis of length 1 means nothing, and every empty array is contiguous.
    SLUICE_KERNEL bool is_contiguous(Order order = Order::c) const {
      std::int64_t stride = 1;
      for (int k = 0; k < rank(); ++k) {
        int const axis = nth_fastest(k, order);
        if (shape[axis] != 1 && strides[axis] != stride) return size() == 0;
        stride *= shape[axis];
      }
      return ok();
    }

    /// The lowest and the highest place of an element, if there is any.
    SLUICE_KERNEL std::int64_t lowest() const { return offset + reach(-1); }
    SLUICE_KERNEL std::int64_t highest() const { return offset + reach(1); }

    /// Whether `place_of` can work in 32 bits, in which a GPU divides several times faster.
    SLUICE_KERNEL bool fits_32_bits() const { return size() <= INT32_MAX && reach(1) - reach(-1) <= INT32_MAX; }

    /// That of the element with this number, in C order.
    template <class Int = std::int64_t>
    SLUICE_KERNEL std::int64_t place_of(Int number) const {
      Int place = 0;
      for (int axis = rank() - 1; axis > 0; --axis) {
        Int const rest = number / static_cast<Int>(shape[axis]);
        place += (number - rest * static_cast<Int>(shape[axis])) * static_cast<Int>(strides[axis]);
        number = rest;
      }
      return offset + (rank() > 0 ? place + number * static_cast<Int>(strides[0]) : 0);
    }

    /// `count` elements of an axis, from `first` in steps that may be negative.
    SLUICE_KERNEL ArrayLayout slice(int axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) const {
      if (axis < 0 || axis >= rank() || count < 0 || step == 0) return failed();
      ArrayLayout made = *this;
      made.shape[axis] = count;
      if (count == 0) return made;
      if (first < 0 || first >= shape[axis] || count - 1 > (step > 0 ? shape[axis] - 1 - first : -first) / step) {
        return failed();
      }
      made.offset += first * strides[axis];
      if (count > 1) made.strides[axis] *= step;
      return made;
    }

    /// Without that axis.
    SLUICE_KERNEL ArrayLayout select(int axis, std::int64_t index) const {
      ArrayLayout const one = slice(axis, index, 1);
      if (!one.ok()) return failed();
      ArrayLayout made{{}, {}, one.offset};
      for (int other = 0; other < rank(); ++other) {
        if (other != axis) made.add_axis(shape[other], strides[other]);
      }
      return made;
    }

    /// Axis `i` of the result is `axes[i]` of this.
    SLUICE_KERNEL ArrayLayout transpose(Shape const& axes) const {
      if (!ok() || axes.rank != rank()) return failed();
      ArrayLayout made{{}, {}, offset};
      Shape uses;
      for (auto const axis : axes) {
        if (axis < 0 || axis >= rank() || uses[static_cast<int>(axis)]++ > 0) return failed();
        made.add_axis(shape[static_cast<int>(axis)], strides[static_cast<int>(axis)]);
      }
      return made;
    }

    /// With the axes in reverse.
    SLUICE_KERNEL ArrayLayout transpose() const {
      ArrayLayout made = *this;
      for (int axis = 0; axis < rank(); ++axis) {
        made.shape[axis] = shape[rank() - 1 - axis];
        made.strides[axis] = strides[rank() - 1 - axis];
      }
      return made;
    }

    /// Repeats axes of length 1, and adds axes in front.
    SLUICE_KERNEL ArrayLayout broadcast_to(Shape const& wanted) const {
      if (!ok() || wanted.rank < rank() || !contiguous(wanted).ok()) return failed();
      ArrayLayout made{{}, {}, offset};
      for (int axis = 0; axis < wanted.rank; ++axis) {
        int const own = axis - (wanted.rank - rank());
        bool const repeats = own < 0 || shape[own] == 1;
        if (!repeats && shape[own] != wanted[axis]) return failed();
        made.add_axis(wanted[axis], repeats ? 0 : strides[own]);
      }
      return made;
    }

    /// That of a copy with another shape, in which one length may be -1 for what is left.
    SLUICE_KERNEL ArrayLayout packed_as(Shape wanted, Order order = Order::c) const {
      int unknown = -1;
      for (int axis = 0; axis < wanted.rank; ++axis) {
        if (wanted[axis] == -1 && unknown < 0) wanted[unknown = axis] = 1;
      }
      if (unknown >= 0) {
        std::int64_t const known = contiguous(wanted).size();
        if (known == 0) return failed();
        wanted[unknown] = size() / known;
      }
      ArrayLayout const made = contiguous(wanted, order);
      return ok() && made.size() == size() ? made : failed();
    }

    /// The same elements under another shape, wherever strides can express that.
    SLUICE_KERNEL ArrayLayout reshape(Shape const& wanted, Order order = Order::c) const {
      ArrayLayout made = packed_as(wanted, order);
      made.offset = offset;
      if (size() == 0) return made;
      // Fastest first, each new axis takes its length out of a run of old axes that follow each other evenly.
      std::int64_t run = 1;
      std::int64_t stride = 1;
      for (int k = 0, taken = 0; k < made.rank(); ++k) {
        int const axis = made.nth_fastest(k, order);
        while (run % made.shape[axis] != 0) {
          int const old = nth_fastest(taken++, order);
          if (run == 1) stride = strides[old];
          if (shape[old] != 1 && strides[old] != stride * run) return failed();
          run *= shape[old];
        }
        made.strides[axis] = stride;
        stride *= made.shape[axis];
        run /= made.shape[axis];
      }
      return made;
    }

    /// As in NumPy, only a contiguous array ravels without a copy; `reshape({-1})` can do more.
    SLUICE_KERNEL ArrayLayout ravel(Order order = Order::c) const {
      return is_contiguous(order) ? reshape({-1}, order) : failed();
    }

    SLUICE_KERNEL void add_axis(std::int64_t length, std::int64_t stride) {
      shape.push_back(length);
      strides.push_back(stride);
    }

    Shape shape;
    Shape strides;
    std::int64_t offset = 0;  ///< Of the first element.

   private:
    SLUICE_KERNEL static ArrayLayout failed() {
      ArrayLayout none;
      none.shape.rank = none.strides.rank = -1;
      return none;
    }

    SLUICE_KERNEL int nth_fastest(int k, Order order) const { return order == Order::c ? rank() - 1 - k : k; }

    SLUICE_KERNEL std::int64_t reach(int sign) const {
      std::int64_t sum = 0;
      for (int axis = 0; axis < rank(); ++axis) {
        if (strides[axis] * sign > 0 && shape[axis] > 1) sum += strides[axis] * (shape[axis] - 1);
      }
      return sum;
    }
  };
}  // namespace sluice
