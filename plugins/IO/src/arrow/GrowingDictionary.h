#pragma once

#include <arrow/array/array_dict.h>

#include "plugins/IO/src/arrow/Arrays.h"

namespace sluice::io {
  /// For a type with a dictionary whose indices are too narrow.
  [[noreturn]] void refuse_indices(arrow::DataType const& type);

  /// The one dictionary that a column has in an Arrow file. It starts as the first group's, and gains the new values of
  /// the others.
  class GrowingDictionary {
   public:
    /// The same values, with indices into the whole dictionary. Throws if they do not fit their type, or if ordered
    /// categories would lose their order.
    std::shared_ptr<arrow::ArrayData> recode(std::shared_ptr<arrow::ArrayData> const& data);

    /// After the last group.
    StoredArray finish();

   private:
    std::vector<std::int32_t> places_of(arrow::Array const& dictionary);

    StoredArray first_;
    std::unique_ptr<arrow::DictionaryUnifier> unifier_;  ///< Null as long as all are the first.
    std::vector<std::int32_t> distinct_in_first_;        ///< Their places, since it may have repeats.
  };
}  // namespace sluice::io
