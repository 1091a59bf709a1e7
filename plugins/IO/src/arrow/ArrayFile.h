#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

// What Parquet, Arrow and ROOT have in common: their tables are Arrow arrays. Their errors do not name the file.

namespace sluice::io {
  /// In the metadata of a field of lists: the name of the column that counts each row's values, which need not be in
  /// the table. Fields with the same counter have the same lengths.
  inline constexpr char const* counter_key = "sluice.counter";

  /// In the metadata of a field of Arrow's null type that stands for something which cannot be read: what that is.
  inline constexpr char const* unreadable_key = "sluice.unreadable";

  /// An open table, which is read in chunks of rows. Any number of threads may read it at once.
  class ArrayFile {
   public:
    virtual ~ArrayFile() = default;

    /// One valid array for each of those fields of the schema, of which there is at least one.
    virtual arrow::ArrayVector read(std::size_t chunk, std::span<int const> fields) const = 0;

    std::string format;  ///< As `sluice inspect` names it.
    std::shared_ptr<arrow::Schema> schema;
    std::vector<std::int64_t> borders{0};  ///< The first row of each chunk, and then the number of rows.
    std::string record;                    ///< Empty unless Sluice wrote the file.
    std::string tree;                      ///< Only ROOT has one.
  };

  /// Writes a table in groups of rows.
  class GroupEncoder {
   public:
    virtual ~GroupEncoder() = default;

    /// Does the slow part of writing a group, on any number of threads at once, and returns the rest. Those steps are
    /// called in the order of the rows, on one thread at a time. The group has rows, and no array of it is a slice.
    virtual std::function<void()> encode(std::shared_ptr<arrow::RecordBatch> group) = 0;

    /// Ends the file. If this is never called, nothing makes the file look whole.
    virtual void finish(std::string const& record) = 0;
  };
}  // namespace sluice::io
