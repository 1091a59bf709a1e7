#pragma once

#include <concepts>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Table/interface/detail/CellGrid.h"

// Small enough for a kernel's registers. All are aggregates, so `{}` gives zeros, and each can be a table's column.

namespace sluice {
  template <std::floating_point T, int N>
  struct Vector {
    SLUICE_KERNEL T& operator[](int i) { return cells[i]; }
    SLUICE_KERNEL T const& operator[](int i) const { return cells[i]; }

    T cells[N];
  };

  /// Holds its cells row by row.
  template <std::floating_point T, int Rows, int Columns>
  struct Matrix {
    SLUICE_KERNEL T& operator()(int row, int column) { return cells[row * Columns + column]; }
    SLUICE_KERNEL T const& operator()(int row, int column) const { return cells[row * Columns + column]; }

    T cells[Rows * Columns];
  };

  /// Holds its lower triangle, row by row.
  template <std::floating_point T, int N>
  struct SymmetricMatrix {
    SLUICE_KERNEL T& operator()(int row, int column) { return cells[place(row, column)]; }
    SLUICE_KERNEL T const& operator()(int row, int column) const { return cells[place(row, column)]; }

    SLUICE_KERNEL static int place(int row, int column) {
      return detail::CellGrid<T, detail::GridKind::symmetric, N, N>::place(row, column);
    }

    T cells[N * (N + 1) / 2];
  };
}  // namespace sluice

namespace sluice::detail {
  template <class T, int N>
  struct GridOf<Vector<T, N>> : CellGrid<T, GridKind::vector, N, 1> {};

  template <class T, int Rows, int Columns>
  struct GridOf<Matrix<T, Rows, Columns>> : CellGrid<T, GridKind::general, Rows, Columns> {};

  template <class T, int N>
  struct GridOf<SymmetricMatrix<T, N>> : CellGrid<T, GridKind::symmetric, N, N> {};
}  // namespace sluice::detail
