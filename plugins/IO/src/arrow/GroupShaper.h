#pragma once

#include "plugins/IO/src/arrow/Arrays.h"

namespace sluice::io {
  /// Turns columns with a row for each event into the table that is stored: as rows, or with the members of a record
  /// together again.
  class GroupShaper {
   public:
    /// `names_counters` is for ROOT, whose lists say what counts them.
    GroupShaper(TableShape shape, bool names_counters);

    std::shared_ptr<arrow::Schema> const& schema() const { return schema_; }

    /// The arrays are the caller's own, and may be changed.
    std::shared_ptr<arrow::RecordBatch> shape(arrow::ArrayVector arrays) const;

   private:
    struct Part {
      std::vector<std::size_t> columns;
      bool is_record;
    };

    StoredArray record_of(Part const& part, arrow::ArrayVector const& arrays, TypePointer const& type) const;

    TableShape shape_;
    std::vector<Part> parts_;  ///< One for each field.
    std::shared_ptr<arrow::Schema> schema_;
  };
}  // namespace sluice::io
