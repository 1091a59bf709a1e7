#pragma once

#include "python/src/Products.h"

// Python's arrays as the outputs of a source or a producer.

namespace sluice::python {
  /// What Python calls the array that a column of the output is made of.
  std::string given_name(detail::OutputPort const& output, std::size_t column);

  /// Contiguous, and in the column's type. Throws `ValueError` if a value does not fit that.
  AnyArray as_column(AnyArray const& given, detail::OutputPort const& output, std::size_t place);

  /// On the host.
  void fill_with_default(void* cells, Index rows, Column const& column);

  /// Makes an output of the arrays themselves, unless their type, strides or device call for a copy.
  void put(detail::EventAccess& ctx, detail::OutputPort const& output, Product const& product, Stream const& lane);

  /// Makes an output of a whole batch from copies of flat columns.
  void put(BatchContext& batch, detail::OutputPort const& output, std::span<Index const> offsets,
           Product const& product, Stream const& lane);
}  // namespace sluice::python
