#pragma once

#include <type_traits>

#include "HeterogeneousCore/Table/interface/Links.h"
#include "HeterogeneousCore/Table/interface/Schema.h"

namespace sluice {
  /// As the type of a table's column: one value for the whole table. A view has it as a pointer.
  template <class T>
  struct Scalar {};
}  // namespace sluice

// A column is packed, as small as can be, in a launch's argument table. From that come its view and its handle.

namespace sluice::detail {
  template <class T>
  struct PackedRows {
    using Cell = std::remove_const_t<T>;
    static constexpr ColumnShape shape = ColumnShape::rows;

    static PackedRows at(void const* address, Index /*links*/) { return {static_cast<T*>(const_cast<void*>(address))}; }
    constexpr View<T> view(Extent size, bool checked) const { return {data, size, checked}; }
    DeviceSpan<T> handle(Extent size) const { return DeviceSpan<T>(data, size); }

    T* data;
  };

  template <class T>
  struct PackedScalar {
    using Cell = std::remove_const_t<T>;
    static constexpr ColumnShape shape = ColumnShape::scalar;

    static PackedScalar at(void const* address, Index) { return {static_cast<T*>(const_cast<void*>(address))}; }
    constexpr T* view(Extent, bool) const { return data; }
    DeviceScalar<T> handle(Extent) const { return DeviceScalar<T>(data); }

    T* data;
  };

  /// The targets lie right behind the offsets, so that both travel as one column.
  template <class I>
  struct PackedLinks {
    using Cell = Index;
    static constexpr ColumnShape shape = ColumnShape::links;

    static PackedLinks at(void const* address, Index links) {
      return {static_cast<I*>(const_cast<void*>(address)), links};
    }

    constexpr LinksView<I> view(Extent size, bool checked) const {
      return {{data, size.capacity() + 1, checked}, {data + size.capacity() + 1, capacity, checked}};
    }

    LinksHandle<I> handle(Extent size) const {
      return {DeviceSpan<I>(data, size.capacity() + 1), DeviceSpan<I>(data + size.capacity() + 1, capacity)};
    }

    I* data;
    Index capacity;
  };

  template <class T>
  PackedRows<T> pack_column(View<T> const& column) {
    return {column.data()};
  }

  template <class T>
  PackedScalar<T> pack_column(T* column) {
    return {column};
  }

  template <class I>
  PackedLinks<I> pack_column(LinksView<I> const& column) {
    return {column.offsets.data(), column.targets.capacity()};
  }

  template <bool Const, class T>
  using ConstIf = std::conditional_t<Const, T const, T>;

  template <class Declared, bool Const>
  struct FormsOf {
    using Packed = PackedRows<ConstIf<Const, Declared>>;
  };

  template <class T, bool Const>
  struct FormsOf<Scalar<T>, Const> {
    using Packed = PackedScalar<ConstIf<Const, T>>;
  };

  template <bool Const>
  struct FormsOf<Links, Const> {
    using Packed = PackedLinks<ConstIf<Const, Index>>;
  };

  /// The forms of a column, by the type that `SLUICE_TABLE` was given for it.
  template <bool Const>
  struct ColumnForms {
    template <class Declared>
    using Packed = typename FormsOf<Declared, Const>::Packed;
    template <class Declared>
    using AsView = decltype(Packed<Declared>{}.view({}, false));
    template <class Declared>
    using AsHandle = decltype(Packed<Declared>{}.handle({}));
  };

  template <class Declared>
  Column declare_column(char const* name, std::optional<double> fallback = std::nullopt) {
    using Packed = ColumnForms<false>::Packed<Declared>;
    return {name, column_type_of<typename Packed::Cell>, fallback, Packed::shape};
  }
}  // namespace sluice::detail
