#pragma once

#include "plugins/IO/src/arrow/Arrays.h"
#include "plugins/IO/src/columnar/ArrowBridge.h"

namespace sluice::io {
  /// Turns columns with a row for each event into the table that is stored: as rows, or with the members of a record
  /// together again.
  class GroupShaper {
   public:
    GroupShaper(TableShape shape, Format format);

    std::shared_ptr<arrow::Schema> const& schema() const { return schema_; }

    std::string const& name_of(std::size_t column) const { return shape_.columns[column].name; }

    /// The arrays are the caller's own, and may be changed. For Parquet, a column may get wider indices than the schema
    /// has, if its categories need them.
    std::shared_ptr<arrow::RecordBatch> shape(arrow::ArrayVector arrays) const;

   private:
    struct Part {
      std::vector<std::size_t> columns;
      bool is_record;
    };

    StoredArray as_stored(StoredArray const& array, TypePointer const& type) const;
    StoredArray record_of(Part const& part, arrow::ArrayVector const& arrays, TypePointer const& type) const;

    TableShape shape_;
    Format format_;
    std::vector<Part> parts_;  ///< One for each field.
    std::shared_ptr<arrow::Schema> schema_;
  };
}  // namespace sluice::io
