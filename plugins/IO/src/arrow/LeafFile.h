#pragma once

#include "plugins/IO/src/arrow/ArrayCells.h"
#include "plugins/IO/src/arrow/ArrayFile.h"

namespace sluice::io {
  /// A file whose columns are the fields of an Arrow schema, with each record taken apart into its members.
  class LeafFile : public ColumnarFile {
   public:
    Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const override;

   protected:
    /// The way to a column.
    struct Leaf {
      int field;
      std::vector<int> members;  ///< Of each record on the way.
      // Among the values of the whole schema that have no parts, which are Parquet's columns.
      int first_part;
      int parts;
    };

    void take_schema(arrow::Schema const& schema);
    Leaf const& leaf(std::size_t column) const { return leaves_[column]; }

    /// From the array of the column's field. With `is_pruned`, its records have only the member on the way.
    StoredArray column_in(StoredArray const& field, std::size_t column, bool is_pruned) const;

   private:
    void add_leaves(std::shared_ptr<arrow::Field> const& top, TypePointer const& type, Leaf way,
                    std::string const& path, bool is_in_list);

    std::vector<Leaf> leaves_;
  };

  /// One that reads whole fields.
  class WholeFieldFile : public LeafFile {
   public:
    std::vector<StoredArray> carry(std::size_t chunk, std::span<std::size_t const> wanted) const override;

   protected:
    /// Valid arrays for fields in rising order.
    virtual arrow::ArrayVector read_fields(std::size_t chunk, std::vector<int> const& chosen) const = 0;
  };

  /// In ROOT's flat schema, a dot in a name shows a record's member.
  std::unique_ptr<ColumnarFile> as_columns(std::unique_ptr<ArrayFile> file);

  std::string record_in(std::shared_ptr<arrow::KeyValueMetadata const> const& metadata, char const* key = record_key);
}  // namespace sluice::io
