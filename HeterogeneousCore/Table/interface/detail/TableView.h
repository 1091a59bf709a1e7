#pragma once

#include <type_traits>

#include "HeterogeneousCore/Table/interface/ColumnForms.h"

namespace sluice::detail {
  template <class Declared, bool Const>
  struct PackedTable {
    using Columns = typename Declared::template Columns<ColumnForms<Const>::template Packed>;

    /// `address(place, packed)` gives each column's memory; `packed` only tells the column's shape and cell type.
    template <class Address>
    static PackedTable at(Extent size, Index links, Address address) {
      int place = 0;
      auto const next = [&](auto packed) { return address(place++, packed); };
      return {Declared::template build<Columns>([&](auto declared) {
                return FormsOf<typename decltype(declared)::type, Const>::packed(next, links);
              }),
              size};
    }

    Columns columns;
    Extent size;
  };

  /// A declared table as a kernel or a host module sees it: one `View` for each column, and the size.
  template <class Declared, bool Const>
  class TableView : public Declared::template Columns<ColumnForms<Const>::template AsView> {
    using Views = typename Declared::template Columns<ColumnForms<Const>::template AsView>;

   public:
    template <bool FromConst>
      requires(Const && !FromConst)
    constexpr TableView(TableView<Declared, FromConst> const& other)
        : Views(Declared::template map<Views>(other, [](auto const& column) { return column; })),
          extent_(other.extent_) {}

    SLUICE_KERNEL Index size() const { return resolve(extent_); }

    // For `launch`.
    using PackedForLaunch = PackedTable<Declared, Const>;

    PackedForLaunch pack() const {
      return {Declared::template map<typename PackedForLaunch::Columns>(
                  *this, [](auto const& column) { return pack_column(column); }),
              extent_};
    }

    static constexpr TableView unpack(PackedForLaunch const& packed, bool checked) {
      return {Declared::template map<Views>(packed.columns,
                                            [&](auto const& column) { return column.view(packed.size, checked); }),
              packed.size};
    }

   private:
    template <class, bool>
    friend class TableView;
    template <class, bool>
    friend class TableHandle;

    constexpr TableView(Views const& columns, Extent size) : Views(columns), extent_(size) {}

    Extent extent_;
  };

  /// A declared table in device memory, as host code sees it: one `DeviceSpan` for each column.
  template <class Declared, bool Const>
  class TableHandle : public Handle, public Declared::template Columns<ColumnForms<Const>::template AsHandle> {
    using Spans = typename Declared::template Columns<ColumnForms<Const>::template AsHandle>;

   public:
    /// `address` is as for `PackedTable::at`.
    template <class Address>
    static TableHandle at(Extent size, Capacity links, Address address) {
      int place = 0;
      auto const next = [&](auto packed) { return address(place++, packed); };
      return {Declared::template build<Spans>([&](auto declared) {
                return FormsOf<typename decltype(declared)::type, Const>::handle(next, size, links);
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
      static_assert(std::is_convertible_v<TableView<Declared, Const>, Parameter>,
                    "a kernel takes an input table as its ConstView, and an output as its View, in the launch's order");
      using Views = typename TableView<Declared, Const>::Views;
      return TableView<Declared, Const>(
          Declared::template map<Views>(*this, [](auto const& span) { return as_view(span); }), extent_);
    }

   private:
    template <class T>
    static View<T> as_view(DeviceSpan<T> const& span) {
      return span.template as_argument<View<T>>();
    }
    template <class T>
    static T* as_view(DeviceScalar<T> const& scalar) {
      return scalar.device_pointer();
    }
    template <class I>
    static LinksView<I> as_view(LinksHandle<I> const& links) {
      return links.template as_argument<LinksView<I>>();
    }
    template <class Value>
    static MatrixColumn<Value> as_view(MatrixHandle<Value> const& matrices) {
      return matrices.template as_argument<MatrixColumn<Value>>();
    }

    TableHandle(Spans const& columns, Extent size) : Spans(columns), extent_(size) {}

    Extent extent_;
  };

  template <class Declared, bool Const>
  struct Segmented<TableView<Declared, Const>> {
    using Columns = typename Declared::template Columns<ColumnForms<Const>::template OfBatch>;

    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& given) {
      if constexpr (std::is_convertible_v<Given const&, TableHandle<Declared, Const>>) {
        TableHandle<Declared, Const> const table = given;
        auto const of_batch = [&](auto const& column) {
          return decltype(form_of_handle(column))::of_batch(packer, column);
        };
        return {Declared::template map<Columns>(table, of_batch), packer.sizes(table.size())};
      } else {
        packer.recorder.give_up("it passes a view of a table to a kernel, and not a handle");
        return {};
      }
    }

    template <class At>
    constexpr PackedTable<Declared, Const> at(At place) const {
      return {Declared::template map<typename PackedTable<Declared, Const>::Columns>(
                  columns, [&](auto const& column) { return column.at(place); }),
              place.extent(sizes)};
    }

    Columns columns;
    Sizes sizes;
  };
}  // namespace sluice::detail
