#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Table/interface/ColumnType.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

// What Parquet, Arrow and ROOT have in common. Their errors do not name the file.

namespace arrow {
  class Array;
  class Field;
  class KeyValueMetadata;
}  // namespace arrow

namespace sluice::io {
  /// The key under which a file holds its record, which is JSON.
  inline constexpr char const* record_key = "sluice";

  /// Values with their own type, nulls and nesting. Only the `ArrowBridge` looks inside.
  using StoredArray = std::shared_ptr<arrow::Array>;

  struct StoredColumn {
    std::string name;                    ///< That of a record's member has dots in it.
    ColumnType type = ColumnType::text;  ///< As modules get it.
    bool is_list = false;
    bool is_auxiliary = false;    ///< Such as a counter of ROOT's: no row of a table has it unless it is named.
    std::string unreadable = {};  ///< What it holds, if that can only be carried.
    std::string record = {};      ///< The outermost record that it is a member of, if any.
    std::string member = {};      ///< Its name within that.
    std::string counter = {};     ///< The same for lists that are known to have the same lengths.
    // How Arrow describes it, and the items of its lists. What is null follows from `type`.
    std::shared_ptr<arrow::Field> field = nullptr;
    std::shared_ptr<arrow::Field> item = nullptr;
    bool is_implied = false;       ///< By the name of a folder, or by metadata. As text, it may spell a number.
    bool is_whole_record = false;  ///< It stands beside its members, to be carried as it is.
  };

  /// Where numbers lie in a file just as they are to lie in memory.
  struct FilePlace {
    std::shared_ptr<FileDescriptor const> file;
    std::uint64_t offset = 0;
    std::size_t rows = 0;
    std::shared_ptr<std::vector<Index> const> lists = nullptr;  ///< Their offsets, if it has lists.

    void read(std::uint64_t skipped_bytes, std::span<char> into) const {
      for (auto at = offset + skipped_bytes; !into.empty();) {
        auto const count = ::pread(file->number(), into.data(), into.size(), static_cast<off_t>(at));
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) throw Error("{}", count < 0 ? system_failure() : "an input ends before its last column does");
        at += count;
        into = into.subspan(count);
      }
    }
  };

  /// One column of a chunk.
  struct Cells {
    ColumnType type = ColumnType::text;
    void const* values = nullptr;
    /// For lists: where each row starts among the values, and where the last ends.
    std::span<Index const> offsets = {};
    std::shared_ptr<void const> owner = nullptr;
    std::optional<std::size_t> first_null_row = std::nullopt;
    bool const* valid = nullptr;  ///< For each value, if any is null. A list that is null has no values.

    std::size_t start_of(std::size_t row) const { return offsets.empty() ? row : offsets[row]; }
    char const* at(std::size_t index) const { return static_cast<char const*>(values) + index * size_of(type); }
  };

  /// A column of a chunk as stretches of one value.
  struct Repeats {
    std::vector<std::size_t> starts;
    Cells values;
  };

  /// Passes on the place of the first value, and of each that differs from the one before.
  template <class T, class Action>
  void for_each_change(std::span<T const> values, Action action) {
    if (!values.empty()) action(0);
    // Most stretches lie inside one event, which memcmp sees fastest.
    constexpr std::size_t stretch = 128;
    for (std::size_t first = 1; first < values.size(); first += stretch) {
      auto const last = std::min(first + stretch, values.size());
      if (std::memcmp(&values[first], &values[first - 1], (last - first) * sizeof(T)) == 0) continue;
      for (auto place = first; place < last; ++place) {
        if (values[place] != values[place - 1]) action(place);
      }
    }
  }

  /// Finds the `Repeats` of a column that comes in pieces, so that the whole of it never leaves the cache.
  template <class T>
  class RepeatFinder {
   public:
    void add(std::span<T const> piece) {
      for_each_change(piece, [&](std::size_t place) {
        if (!values_->empty() && values_->back() == piece[place]) return;
        values_->push_back(piece[place]);
        starts_.push_back(rows_ + place);
      });
      rows_ += piece.size();
    }

    Repeats finish(ColumnType type) {
      return {std::move(starts_), {.type = type, .values = values_->data(), .owner = values_}};
    }

   private:
    std::shared_ptr<std::vector<T>> values_ = std::make_shared<std::vector<T>>();
    std::vector<std::size_t> starts_;
    std::size_t rows_ = 0;
  };

  /// A row group, a record batch or a range of entries.
  struct Chunk {
    std::size_t rows = 0;
    std::vector<Cells> columns;
  };

  /// Any thread may read it. Columns are named by their place in `columns`.
  class ColumnarFile {
   public:
    virtual ~ColumnarFile() = default;

    virtual std::size_t rows_in(std::size_t chunk) const = 0;

    /// At least one column, as numbers or text.
    virtual Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const = 0;

    /// The same as they are stored.
    virtual std::vector<StoredArray> carry(std::size_t chunk, std::span<std::size_t const> wanted) const = 0;

    /// False if it can tell, without reading the column, that it has no null.
    virtual bool may_have_nulls(std::size_t /*chunk*/, std::size_t /*column*/) const { return true; }

    /// Nothing, unless that is faster than reading the column.
    virtual std::optional<Repeats> read_repeats(std::size_t /*chunk*/, std::size_t /*column*/) const {
      return std::nullopt;
    }

    /// A place has no file unless its column needs no decoding and has no null.
    virtual std::vector<FilePlace> places_of(std::size_t /*chunk*/, std::span<std::size_t const> wanted) const {
      return std::vector<FilePlace>(wanted.size());
    }

    std::string format;
    std::string tree;  ///< Only ROOT has one.
    std::vector<StoredColumn> columns;
    std::vector<std::size_t> fields;  ///< The columns that make up the table as Arrow would read it.
    std::size_t chunks = 0;
    std::string record;  ///< Empty unless Sluice wrote the file.
    std::string pandas_metadata;
    std::shared_ptr<arrow::KeyValueMetadata const> metadata;
  };
}  // namespace sluice::io
