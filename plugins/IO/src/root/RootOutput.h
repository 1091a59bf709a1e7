#pragma once

#include "plugins/IO/src/arrow/ArrayFile.h"

// What writing a TTree and writing an RNTuple share.

namespace sluice::io::root {
  /// The name that a column or a member has in the file. Throws if it cannot have one.
  std::string stored_name(std::string name);

  /// The schema with only the types that the encoders know: numbers, flags, large text, large lists, arrays and
  /// records. Throws if a column has no such equivalent.
  std::shared_ptr<arrow::Schema> plain_schema(arrow::Schema const& schema);

  /// The columns of a group, in the types of its plain schema. Throws if one has a null.
  arrow::ArrayVector plain_columns(arrow::RecordBatch const& group, arrow::Schema const& plain);

  /// The items of all rows of a large list or an array.
  std::shared_ptr<arrow::Array> items_of(arrow::Array const& lists);

  std::unique_ptr<GroupEncoder> write_tree(arrow::Schema const& schema, int file, std::string const& tree);
  std::unique_ptr<GroupEncoder> write_ntuple(arrow::Schema const& schema, int file, std::string const& tree);
}  // namespace sluice::io::root
