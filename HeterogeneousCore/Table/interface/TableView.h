#pragma once

#include <type_traits>

#include "HeterogeneousCore/Memory/interface/Span.h"

namespace sluice::detail {
  /// Gives a declared table's columns their form.
  template <bool Const>
  struct ColumnForms {
    template <class T>
    using Pointer = std::conditional_t<Const, T const, T>*;
    template <class T>
    using Span = DeviceSpan<std::conditional_t<Const, T const, T>>;
  };

  /// A declared table as a kernel or a host module sees it: one pointer for each column, and the size.
  template <class Declared, bool Const>
  class TableView : public Declared::template Columns<ColumnForms<Const>::template Pointer> {
    using Pointers = typename Declared::template Columns<ColumnForms<Const>::template Pointer>;

   public:
    constexpr TableView(Pointers const& columns, Extent size) : Pointers(columns), extent_(size) {}

    /// `address(place, std::type_identity<T>{})` gives each column's memory.
    template <class Address>
    static TableView at(Extent size, Address address) {
      return {Declared::template build<Pointers>([&](auto cell, int place) {
                return static_cast<typename decltype(cell)::type*>(address(place, cell));
              }),
              size};
    }

    template <bool FromConst>
      requires(Const && !FromConst)
    constexpr TableView(TableView<Declared, FromConst> const& other)
        : Pointers(Declared::template map<Pointers>(other, [](auto* column) { return column; })),
          extent_(other.extent_) {}

    SLUICE_KERNEL Index size() const { return resolve(extent_); }

   private:
    template <class, bool>
    friend class TableView;

    Extent extent_;
  };

  /// A declared table in device memory, as host code sees it: one `DeviceSpan` for each column.
  template <class Declared, bool Const>
  class TableHandle : public Handle, public Declared::template Columns<ColumnForms<Const>::template Span> {
    using Spans = typename Declared::template Columns<ColumnForms<Const>::template Span>;

   public:
    /// `address(place, std::type_identity<T>{})` gives each column's memory.
    template <class Address>
    static TableHandle at(Extent size, Address address) {
      return {Declared::template build<Spans>([&](auto cell, int place) {
                using T = typename decltype(cell)::type;
                return DeviceSpan<T>(static_cast<T*>(address(place, cell)), size);
              }),
              size};
    }

    template <bool FromConst>
      requires(Const && !FromConst)
    TableHandle(TableHandle<Declared, FromConst> const& other)
        : TableHandle(Declared::template map<Spans>(other, [](auto const& span) { return span; }), other.size()) {}

    Extent size() const { return extent_; }
    Index capacity() const { return extent_.capacity(); }

    /// For `launch`.
    template <class Parameter>
    Parameter as_argument() const {
      using Pointers = typename Declared::template Columns<ColumnForms<Const>::template Pointer>;
      return TableView<Declared, Const>(
          Declared::template map<Pointers>(*this, [](auto const& span) { return span.device_pointer(); }), extent_);
    }

   private:
    TableHandle(Spans const& columns, Extent size) : Spans(columns), extent_(size) {}

    Extent extent_;
  };
}  // namespace sluice::detail
