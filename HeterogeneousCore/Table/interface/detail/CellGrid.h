#pragma once

#include <type_traits>
#include <utility>

namespace sluice::detail {
  enum class GridKind { vector, general, symmetric };

  /// How a table numbers the cells of a small matrix: row by row, and of a symmetric one only the lower triangle.
  /// A vector has one column.
  template <class T, GridKind Kind, int Rows, int Columns>
  struct CellGrid {
    static_assert(Rows > 0 && Columns > 0, "a vector or a matrix in a table has a fixed size");

    using Cell = T;
    static constexpr bool is_vector = Kind == GridKind::vector;
    static constexpr int rows = Rows;
    static constexpr int columns = Columns;
    static constexpr int count = Kind == GridKind::symmetric ? Rows * (Rows + 1) / 2 : Rows * Columns;

    static constexpr int place(int row, int column = 0) {
      if (Kind != GridKind::symmetric) return row * Columns + column;
      return row >= column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
    }

    static constexpr int row_of(int cell) {
      int row = 0;
      while (place(row + 1) <= cell) ++row;
      return row;
    }

    static constexpr int column_of(int cell) { return cell - place(row_of(cell)); }

    /// Calls `visit(cell)` with each number as a constant. A loop could keep the matrix out of registers.
    template <class Visit>
    static constexpr void for_each(Visit visit) {
      for_these(visit, std::make_integer_sequence<int, count>());
    }

   private:
    template <class Visit, int... Cells>
    static constexpr void for_these(Visit& visit, std::integer_sequence<int, Cells...>) {
      (visit(std::integral_constant<int, Cells>()), ...);
    }
  };

  /// A type of vector or matrix can be a table's column if it specialises this, with a `CellGrid` as the base.
  template <class Value>
  struct GridOf {};

  template <class Value>
  struct GridOf<Value const> : GridOf<Value> {};

  template <class Value>
  concept HasGrid = requires { GridOf<Value>::count; };

  /// The type of a cell, which is const if `Value` is.
  template <class Value>
  using CellOf =
      std::conditional_t<std::is_const_v<Value>, typename GridOf<Value>::Cell const, typename GridOf<Value>::Cell>;
}  // namespace sluice::detail
