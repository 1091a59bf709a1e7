#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "DataFormats/Array/interface/DeviceArray.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

namespace sluice {
  /// A strided array as a product. On the host it owns its elements, and on the device it is a `DeviceArray<T>`.
  template <class T>
  class Array {
   public:
    Array() : Array(Axes<>{0}) {}

    /// Contiguous, and filled with zeros.
    explicit Array(Axes<> const& shape, Order order = Order::c)
        : Array(std::in_place, ArrayLayout<>::contiguous(shape, order)) {}

    ArrayView<T> view() { return {cells_.get(), layout_}; }
    ArrayView<T const> view() const { return {cells_.get(), layout_}; }

    friend DeviceArray<T> to_device(ToDevice& transfer, Array const& from) {
      auto const cells = transfer.copy(std::span<T const>(from.cells_.get(), from.cell_count()));
      return DeviceArray<T>(cells.device_pointer(), from.layout_);
    }

    /// The array keeps its strides, so what lies between its elements comes too.
    friend void to_host(ToHost& transfer, DeviceArray<T> const& from, Array& to) {
      to = Array(std::in_place, from.layout());
      if (from.size() == 0) return;
      transfer.read(DeviceSpan<T const>(from.base() + from.layout().lowest(), to.cell_count()),
                    [&to](View<T const> cells) { std::ranges::copy(cells, to.cells_.get()); });
    }

   private:
    Array(std::in_place_t, ArrayLayout<> const& layout) : layout_(DeviceArray<T>(nullptr, layout).layout()) {
      layout_.offset -= layout_.lowest();
      cells_ = std::make_unique<T[]>(cell_count());
    }

    Index cell_count() const { return layout_.size() == 0 ? 0 : checked_size(layout_.highest() + 1); }

    ArrayLayout<> layout_;
    std::unique_ptr<T[]> cells_;
  };

  /// Makes an output that is contiguous and uninitialised.
  template <class T>
  DeviceArray<T> make_array(ScopedContext& ctx, Output<Array<T>> const& output, Axes<> const& shape,
                            Order order = Order::c) {
    DeviceArray<T> const plan(nullptr, ArrayLayout<>::contiguous(shape, order));
    auto const cells = ctx.allocate<T>(output, checked_size(plan.size()));
    return *ctx.make(output, cells.device_pointer(), plan.layout());
  }
}  // namespace sluice
