#pragma once

#include <arrow/array.h>

#include "plugins/IO/src/arrow/Checked.h"
#include "plugins/IO/src/columnar/ArrowBridge.h"

// Cutting and joining Arrow's arrays. `ArrowBridge` describes the functions that it has too.

namespace sluice::io {
  using TypePointer = std::shared_ptr<arrow::DataType>;

  /// The storage of an extension type, and any other as it is.
  TypePointer storage_of(TypePointer const& type);
  StoredArray storage_of(StoredArray const& array);

  /// True for lists of any kind, but not for maps.
  bool is_list_type(arrow::DataType const& type);

  /// The same kind of lists with other items.
  TypePointer with_items(arrow::DataType const& lists, std::shared_ptr<arrow::Field> item);

  /// The type in which it travels: text in views is slow to cut, and its bytes would depend on where it was cut.
  TypePointer travelling_type(TypePointer const& type);

  /// Changes only the description where the layout is the same.
  StoredArray cast_to(StoredArray const& array, TypePointer const& type);

  /// About the bytes of the rows from `first` up to `end`. It adds up over any cut, and depends on the values alone.
  std::int64_t weight_of(arrow::Array const& array, std::int64_t first, std::int64_t end);

  /// The items in the lists before that row, counted from any start.
  std::int64_t items_before(arrow::Array const& lists, std::int64_t row);

  StoredArray conform(StoredArray const& array, StoredColumn const& column);
  StoredArray join(std::span<ArraySlice const> slices);
  StoredArray take(StoredArray const& array, std::span<Index const> places);
  Lists split_lists(StoredArray const& array);
  StoredArray in_lists(StoredArray const& items, std::span<Index const> offsets);

  /// Each value as often as its event has rows.
  StoredArray repeat_along(StoredArray const& singles, std::span<Index const> offsets);

  /// With room for the values of many dictionaries.
  TypePointer with_wide_indices(TypePointer const& type);

  /// Parquet cannot store a dictionary of views, which Polars makes.
  TypePointer without_coded_views(TypePointer const& type);

  bool has_dictionary(TypePointer const& type);

  /// NaN equals NaN here, but -0 does not equal 0.
  bool are_same(arrow::Array const& left, arrow::Array const& right);

  /// Any bytes may stand under a null, and `take` clears them. This does so too, and leaves the rest as it is.
  StoredArray with_blank_nulls(StoredArray const& array);

  /// Throws unless these places of ordered categories in a joined dictionary keep their order.
  void require_rising(std::span<std::int32_t const> places);

  /// Always a copy.
  StoredArray concatenate(arrow::ArrayVector const& arrays);
}  // namespace sluice::io
