#pragma once

#include "HeterogeneousCore/Launch/interface/detail/SegmentedRow.h"
#include "HeterogeneousCore/Table/interface/MatrixColumn.h"

// A column of small vectors or matrices on its way to a kernel: its handle, and its place in a launch's arguments.

namespace sluice::detail {
  template <class Value>
  class MatrixHandle : public Handle {
    using Grid = GridOf<Value>;
    using Cell = CellOf<Value>;

   public:
    using InKernel = MatrixColumn<Value>;
    static constexpr int cell_count = Grid::count;

    /// `address_of(cell)` is called for each cell in turn.
    template <class AddressOf>
    MatrixHandle(AddressOf address_of, Extent size) : size_(size) {
      for (int cell = 0; cell < Grid::count; ++cell) cells_[cell] = address_of(cell);
    }

    template <class Mutable>
      requires std::is_same_v<Value, Mutable const>
    MatrixHandle(MatrixHandle<Mutable> const& other)
        : MatrixHandle([&](int cell) { return other.numbered(cell).address(); }, other.size()) {}

    Extent size() const { return size_; }

    DeviceSpan<Cell> cell(int i) const
      requires Grid::is_vector
    {
      return cell(i, 0);
    }

    DeviceSpan<Cell> cell(int i, int j) const {
      check_bounds(i, Grid::rows);
      check_bounds(j, Grid::columns);
      return numbered(Grid::place(i, j));
    }

    DeviceSpan<Cell> numbered(int cell) const { return DeviceSpan<Cell>::at(cells_[cell], size_); }

    /// For `launch`.
    template <class Parameter>
    Parameter as_argument() const {
      static_assert(std::is_convertible_v<InKernel, Parameter>,
                    "a kernel takes a column of matrices as a MatrixColumn of its own type, and an input as const");
      return InKernel([&](int cell) { return numbered(cell).device_pointer(); }, size_, false);
    }

   private:
    CellAddress cells_[Grid::count];
    Extent size_;
  };

  template <class Value>
  struct PackedMatrix {
    using Grid = GridOf<Value>;

    template <class AddressOf>
    static constexpr PackedMatrix of(AddressOf address_of) {
      PackedMatrix packed{};
      Grid::for_each([&](int cell) { packed.cells[cell] = address_of(cell); });
      return packed;
    }

    constexpr MatrixColumn<Value> view(Extent size, bool checked) const {
      return {[&](int cell) { return cells[cell]; }, size, checked};
    }

    struct OfBatch {
      template <class At>
      constexpr PackedMatrix at(At place) const {
        return of([&](int cell) { return place.template rows<CellOf<Value>>(cells[cell]); });
      }

      Addresses cells[Grid::count];
    };

    static OfBatch of_batch(RowPacker& packer, MatrixHandle<Value> const& column) {
      OfBatch made;
      for (int cell = 0; cell < Grid::count; ++cell) {
        made.cells[cell] = packer.rows(column.numbered(cell).address(), sizeof(CellOf<Value>));
      }
      return made;
    }

    CellOf<Value>* cells[Grid::count];
  };

  template <class Value>
  PackedMatrix<Value> pack_column(MatrixColumn<Value> const& column) {
    return PackedMatrix<Value>::of([&](int cell) { return column.numbered(cell).data(); });
  }

  template <class Value>
  PackedMatrix<Value> form_of_handle(MatrixHandle<Value> const&);

  template <class Value>
  inline constexpr ViewAccess access_of<MatrixColumn<Value>> = access_of<View<CellOf<Value>>>;

  template <class Value>
  struct Segmented<MatrixColumn<Value>> {
    template <class Given>
    static Segmented pack(RowPacker& packer, Given const& given) {
      if constexpr (std::is_convertible_v<Given const&, MatrixHandle<Value>>) {
        return {PackedMatrix<Value>::of_batch(packer, given), packer.sizes(given.size())};
      } else {
        packer.recorder.give_up("it passes a view of a column of matrices to a kernel, and not a handle");
        return {};
      }
    }

    template <class At>
    SLUICE_KERNEL MatrixColumn<Value> at(At place) const {
      return cells.at(place).view(place.extent(sizes), false);
    }

    typename PackedMatrix<Value>::OfBatch cells;
    Sizes sizes;
  };
}  // namespace sluice::detail
