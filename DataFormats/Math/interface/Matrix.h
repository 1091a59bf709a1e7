#pragma once

#include <concepts>

#include "HeterogeneousCore/Kernel/interface/Index.h"

// Small enough for a kernel's registers. Both are aggregates: `{}` gives zeros.

namespace sluice {
  template <std::floating_point T, int N>
  struct Vector {
    SLUICE_KERNEL T& operator[](int i) { return cells[i]; }
    SLUICE_KERNEL T const& operator[](int i) const { return cells[i]; }

    T cells[N];
  };

  /// Holds its lower triangle, row by row.
  template <std::floating_point T, int N>
  struct SymmetricMatrix {
    SLUICE_KERNEL T& operator()(int row, int column) { return cells[place(row, column)]; }
    SLUICE_KERNEL T const& operator()(int row, int column) const { return cells[place(row, column)]; }

    SLUICE_KERNEL static int place(int row, int column) {
      return row >= column ? row * (row + 1) / 2 + column : column * (column + 1) / 2 + row;
    }

    T cells[N * (N + 1) / 2];
  };
}  // namespace sluice
