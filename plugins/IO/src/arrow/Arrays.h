#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/columnar/ColumnarFile.h"

// Between Arrow's arrays and Sluice's cells.

namespace sluice::io {
  inline void check(arrow::Status const& status) {
    if (!status.ok()) throw Error("{}", status.message());
  }

  template <class T>
  T checked(arrow::Result<T> result) {
    check(result.status());
    return std::move(result).ValueUnsafe();
  }

  /// A column that has no members, and the way to it.
  struct Leaf {
    StoredColumn column;
    int field;
    std::vector<int> members;  ///< Of each record on the way.
  };

  /// In the order of Parquet's columns.
  std::vector<Leaf> leaves_of(arrow::Schema const& schema);

  /// From the array of the leaf's field. With `is_pruned`, its records have only the member on the way.
  Cells cells_of(std::shared_ptr<arrow::Array> array, Leaf const& leaf, bool is_pruned);

  std::shared_ptr<arrow::DataType> arrow_type(StoredColumn const& column);

  /// It may point into the cells.
  std::shared_ptr<arrow::Array> array_of(Cells const& cells, std::size_t rows, StoredColumn const& column);
}  // namespace sluice::io
