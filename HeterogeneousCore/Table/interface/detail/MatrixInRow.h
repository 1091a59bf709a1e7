#pragma once

#include <concepts>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Table/interface/detail/CellGrid.h"

namespace sluice::detail {
  /// What indexing a writable column of matrices gives, so that the column behaves like an array of them.
  ///
  /// As the const temporary in `column[row] = value` or `column[row](i, j) = x`, it writes to the table. As a
  /// variable, as after `auto value = column[row]`, it is only a copy.
  template <class Value, class Column>
  class MatrixInRow : public Value {
    using Cell = CellOf<Value>;

   public:
    SLUICE_KERNEL MatrixInRow(Column const& column, Index row) : Value(column.load(row)), column_(&column), row_(row) {}

    SLUICE_KERNEL void operator=(Value const& value) const&& { column_->store(row_, value); }
    SLUICE_KERNEL Cell& operator[](int i) const&& { return column_->cell(i)[row_]; }
    SLUICE_KERNEL Cell& operator()(std::integral auto... at) const&& { return column_->cell(at...)[row_]; }

    SLUICE_KERNEL MatrixInRow& operator=(Value const& value) & {
      copy() = value;
      return *this;
    }
    SLUICE_KERNEL Cell& operator[](int i) & { return copy()[i]; }
    SLUICE_KERNEL Cell operator[](int i) const& { return copy()[i]; }
    SLUICE_KERNEL Cell operator[](int i) && { return copy()[i]; }
    SLUICE_KERNEL Cell& operator()(std::integral auto... at) & { return copy()(at...); }
    SLUICE_KERNEL Cell operator()(std::integral auto... at) const& { return copy()(at...); }
    SLUICE_KERNEL Cell operator()(std::integral auto... at) && { return copy()(at...); }

   private:
    SLUICE_KERNEL Value& copy() { return *this; }
    SLUICE_KERNEL Value const& copy() const { return *this; }

    Column const* column_;
    Index row_;
  };
}  // namespace sluice::detail
