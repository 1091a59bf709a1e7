#pragma once

#include <concepts>

#include "HeterogeneousCore/Kernel/interface/View.h"
#include "HeterogeneousCore/Table/interface/detail/CellGrid.h"
#include "HeterogeneousCore/Table/interface/detail/MatrixInRow.h"

namespace sluice {
  /// The view of a table's column of small vectors or matrices, which is read-only if `Value` is const. Each cell is
  /// an ordinary column, so that neighbouring threads read neighbouring addresses.
  template <class Value>
  class MatrixColumn {
    using Grid = detail::GridOf<Value>;
    using Cell = detail::CellOf<Value>;
    using Plain = std::remove_const_t<Value>;

   public:
    /// For the core. `address_of(cell)` gives the start of each cell's column.
    template <class AddressOf>
    constexpr MatrixColumn(AddressOf address_of, Extent size, bool checked) : size_(size), checked_(checked) {
      Grid::for_each([&](int cell) { cells_[cell] = address_of(cell); });
    }

    template <class Mutable>
      requires std::is_same_v<Value, Mutable const>
    constexpr MatrixColumn(MatrixColumn<Mutable> const& other)
        : MatrixColumn([&](int cell) { return other.cells_[cell]; }, other.size_, other.checked_) {}

    /// A copy of a row's value. Unless the column is read-only, assigning to the result or to one of its cells writes
    /// to the table. The result is const so that any other change, which would be lost, does not compile.
    SLUICE_KERNEL std::conditional_t<std::is_const_v<Value>, Plain, detail::MatrixInRow<Plain, MatrixColumn>> const
    operator[](Index row) const {
      if constexpr (std::is_const_v<Value>) {
        return load(row);
      } else {
        return {*this, row};
      }
    }

    /// The ordinary column that holds this cell of each row's vector.
    SLUICE_KERNEL View<Cell> cell(int i) const
      requires Grid::is_vector
    {
      if (checked_) i = detail::check_bounds(i, Grid::rows);
      return numbered(i);
    }

    /// The same for a cell of each row's matrix.
    SLUICE_KERNEL View<Cell> cell(int i, int j) const {
      if (checked_) {
        i = detail::check_bounds(i, Grid::rows);
        j = detail::check_bounds(j, Grid::columns);
      }
      return numbered(Grid::place(i, j));
    }

    SLUICE_KERNEL Index size() const { return detail::resolve(size_); }

    // For `launch`.
    constexpr View<Cell> numbered(int cell) const { return {cells_[cell], size_, checked_}; }
    using PackedForLaunch = MatrixColumn;
    MatrixColumn pack() const { return *this; }
    SLUICE_KERNEL static MatrixColumn unpack(MatrixColumn const& packed, bool checked) {
      return {[&](int cell) { return packed.cells_[cell]; }, packed.size_, checked};
    }

   private:
    template <class>
    friend class MatrixColumn;
    friend class detail::MatrixInRow<Plain, MatrixColumn>;

    template <int Number, class Matrix>
    SLUICE_KERNEL static decltype(auto) cell_in(Matrix& matrix, std::integral_constant<int, Number>) {
      if constexpr (Grid::is_vector) {
        return matrix[Number];
      } else {
        constexpr int i = Grid::row_of(Number);
        constexpr int j = Grid::column_of(Number);
        return matrix(i, j);
      }
    }

    SLUICE_KERNEL Plain load(Index row) const {
      Plain value;
      Grid::for_each([&](auto cell) { cell_in(value, cell) = numbered(cell)[row]; });
      return value;
    }

    SLUICE_KERNEL void store(Index row, Plain const& value) const {
      Grid::for_each([&](auto cell) { numbered(cell)[row] = cell_in(value, cell); });
    }

    Cell* cells_[Grid::count] = {};
    Extent size_;
    bool checked_;
  };
}  // namespace sluice
