#pragma once

#include <string>
#include <type_traits>

#include "HeterogeneousCore/Launch/interface/detail/SegmentedRow.h"
#include "HeterogeneousCore/Table/interface/Links.h"
#include "HeterogeneousCore/Table/interface/Schema.h"
#include "HeterogeneousCore/Table/interface/detail/PackedMatrix.h"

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
    static DeviceSpan<T> handle(CellAddress cells, Extent size, Capacity) { return DeviceSpan<T>::at(cells, size); }

    struct OfBatch {
      template <class At>
      constexpr PackedRows at(At place) const {
        return {place.template rows<T>(cells)};
      }

      Addresses cells;
    };

    static OfBatch of_batch(RowPacker& packer, DeviceSpan<T> const& column) {
      return {packer.rows(column.address(), sizeof(T))};
    }

    T* data;
  };

  template <class T>
  struct PackedScalar {
    using Cell = std::remove_const_t<T>;
    static constexpr ColumnShape shape = ColumnShape::scalar;

    static PackedScalar at(void const* address, Index) { return {static_cast<T*>(const_cast<void*>(address))}; }
    constexpr T* view(Extent, bool) const { return data; }
    static DeviceScalar<T> handle(CellAddress cells, Extent, Capacity) { return DeviceScalar<T>::at(cells); }

    struct OfBatch {
      template <class At>
      constexpr PackedScalar at(At place) const {
        return {reinterpret_cast<T*>(cells.at(place.event))};
      }

      Addresses cells;
    };

    static OfBatch of_batch(RowPacker& packer, DeviceSpan<T> const& column) {
      return {packer.recorder.on_device(column.address())};
    }

    T* data;
  };

  /// Where the targets of a column of links start.
  SLUICE_API CellAddress targets_behind(CellAddress offsets, Capacity rows);

  /// The targets lie right behind the offsets, so that both travel as one column.
  template <class I>
  struct PackedLinks {
    using Cell = Index;
    static constexpr ColumnShape shape = ColumnShape::links;

    static PackedLinks at(void const* address, Index links) {
      return {static_cast<I*>(const_cast<void*>(address)), links};
    }

    constexpr LinksView<I> view(Extent size, bool checked) const {
      Index const offsets = Overflow::capacity(size) + 1;
      return {{data, offsets, checked}, {data + offsets, capacity, checked}};
    }

    static LinksHandle<I> handle(CellAddress cells, Extent size, Capacity links) {
      return {DeviceSpan<I>::at(cells, capacity_of(size) + 1),
              DeviceSpan<I>::at(targets_behind(cells, capacity_of(size)), links)};
    }

    struct OfBatch {
      template <class At>
      constexpr PackedLinks at(At place) const {
        return {reinterpret_cast<I*>(cells.at(place.event)), links.capacity_at(place.event)};
      }

      Addresses cells;
      Sizes links;
    };

    static OfBatch of_batch(RowPacker& packer, LinksHandle<I> const& column) {
      return {packer.recorder.on_device(column.offsets.address()), packer.recorder.on_device(column.targets.size())};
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

  template <class T>
  PackedRows<T> form_of_handle(DeviceSpan<T> const&);
  template <class T>
  PackedScalar<T> form_of_handle(DeviceScalar<T> const&);
  template <class I>
  PackedLinks<I> form_of_handle(LinksHandle<I> const&);

  template <class I>
  struct Segmented<LinksView<I>> {
    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& links) {
      return {Segmented<View<I>>::pack(packer, links.offsets), Segmented<View<I>>::pack(packer, links.targets)};
    }

    template <class At>
    SLUICE_KERNEL LinksView<I> at(At place) const {
      return {offsets.at(place), targets.at(place)};
    }

    Segmented<View<I>> offsets;
    Segmented<View<I>> targets;
  };

  template <bool Const, class T>
  using ConstIf = std::conditional_t<Const, T const, T>;

  /// The forms of a declared column that is one column of the schema. `next(packed)` gives the memory of the schema's
  /// next column; `packed` only tells that column's shape and cell type.
  template <class Form>
  struct OneColumn {
    using Packed = Form;

    template <class Next>
    static Packed packed(Next next, Index links) {
      return Packed::at(next(Packed{}), links);
    }

    using AsHandle = decltype(Packed::handle({}, {}, 0));
    template <class Next>
    static AsHandle handle(Next next, Extent size, Capacity links) {
      return Packed::handle(next(Packed{}), size, links);
    }
  };

  template <class Declared, bool Const>
  struct FormsOf : OneColumn<PackedRows<ConstIf<Const, Declared>>> {};

  template <class T, bool Const>
  struct FormsOf<Scalar<T>, Const> : OneColumn<PackedScalar<ConstIf<Const, T>>> {};

  template <bool Const>
  struct FormsOf<Links, Const> : OneColumn<PackedLinks<ConstIf<Const, Index>>> {};

  /// A vector or a matrix has a column of the schema for each cell.
  template <HasGrid Declared, bool Const>
  struct FormsOf<Declared, Const> {
    using Packed = PackedMatrix<ConstIf<Const, Declared>>;
    using OneCell = PackedRows<CellOf<ConstIf<Const, Declared>>>;

    template <class Next>
    static Packed packed(Next next, Index links) {
      Packed made;
      for (auto& cells : made.cells) cells = OneCell::at(next(OneCell{}), links).data;
      return made;
    }

    using AsHandle = MatrixHandle<ConstIf<Const, Declared>>;
    template <class Next>
    static AsHandle handle(Next next, Extent size, Capacity) {
      return {[&](int) { return next(OneCell{}); }, size};
    }
  };

  /// The forms of a column, by the type that `SLUICE_TABLE` was given for it.
  template <bool Const>
  struct ColumnForms {
    template <class Declared>
    using Packed = typename FormsOf<Declared, Const>::Packed;
    template <class Declared>
    using AsView = decltype(Packed<Declared>{}.view({}, false));
    template <class Declared>
    using AsHandle = typename FormsOf<Declared, Const>::AsHandle;
    template <class Declared>
    using OfBatch = typename Packed<Declared>::OfBatch;
  };

  template <class Declared>
  void declare_column(Schema& schema, char const* name, std::optional<double> fallback = std::nullopt) {
    if constexpr (HasGrid<Declared>) {
      using Grid = GridOf<Declared>;
      for (int cell = 0; cell < Grid::count; ++cell) {
        auto of_cell = std::string(name).append("_").append(std::to_string(Grid::row_of(cell)));
        if (!Grid::is_vector) of_cell.append("_").append(std::to_string(Grid::column_of(cell)));
        declare_column<typename Grid::Cell>(schema, of_cell.c_str(), fallback);
      }
    } else {
      using Packed = ColumnForms<false>::Packed<Declared>;
      schema.push_back({name, column_type_of<typename Packed::Cell>, fallback, Packed::shape});
    }
  }
}  // namespace sluice::detail
