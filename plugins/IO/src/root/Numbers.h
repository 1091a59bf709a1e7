#pragma once

#include <arrow/type_fwd.h>

#include "plugins/IO/src/root/Bytes.h"

namespace sluice::io::root {
  /// The types that are decoded without uproot: a number or flag, in arrays of fixed sizes, in one list at most.
  struct NumberShape {
    explicit NumberShape(arrow::DataType const& type);

    bool is_list = false;
    bool is_bool = false;
    std::int64_t width = 1;     ///< The bytes of a number, and 1 for a flag.
    std::int64_t per_item = 1;  ///< The numbers in a row, or in an item of a list.
  };

  /// An array of such a type. Only a list has `offsets`.
  std::shared_ptr<arrow::ArrayData> number_array(std::shared_ptr<arrow::DataType> const& type, std::int64_t rows,
                                                 Buffer const& offsets, Buffer const& values);
}  // namespace sluice::io::root
