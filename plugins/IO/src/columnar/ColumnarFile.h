#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/ColumnType.h"

// What Parquet, Arrow and ROOT have in common. Their errors do not name the file.

namespace sluice::io {
  /// The key under which a file holds its record, which is JSON.
  inline constexpr char const* record_key = "sluice";

  struct StoredColumn {
    std::string name;  ///< That of a record's member has dots in it.
    ColumnType type = ColumnType::text;
    bool is_list = false;
    bool is_auxiliary = false;    ///< Such as a counter of ROOT's: read only when asked for by name.
    std::string unreadable = {};  ///< What it holds, if Sluice cannot read that.

    bool operator==(StoredColumn const&) const = default;
  };

  /// One column of a chunk.
  struct Cells {
    ColumnType type = ColumnType::text;
    void const* values = nullptr;
    /// For lists: where each row starts among the values, and where the last ends.
    std::span<std::int64_t const> offsets = {};
    std::shared_ptr<void const> owner = nullptr;
    std::optional<std::size_t> first_null_row = std::nullopt;

    std::size_t start_of(std::size_t row) const { return offsets.empty() ? row : offsets[row]; }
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
    constexpr std::size_t stretch = 64;
    for (std::size_t first = 1; first < values.size(); first += stretch) {
      auto const last = std::min(first + stretch, values.size());
      if (std::memcmp(&values[first], &values[first - 1], (last - first) * sizeof(T)) == 0) continue;
      for (auto place = first; place < last; ++place) {
        if (values[place] != values[place - 1]) action(place);
      }
    }
  }

  /// A row group, a record batch or a range of entries.
  struct Chunk {
    std::size_t rows = 0;
    std::vector<Cells> columns;
  };

  /// Any thread may read it.
  class ColumnarFile {
   public:
    virtual ~ColumnarFile() = default;

    virtual std::size_t rows_in(std::size_t chunk) const = 0;

    /// At least one column, by its place in `columns`.
    virtual Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const = 0;

    /// Nothing, unless that is faster than reading the column.
    virtual std::optional<Repeats> read_repeats(std::size_t /*chunk*/, std::size_t /*column*/) const {
      return std::nullopt;
    }

    std::string format;
    std::string tree;  ///< Only ROOT has one.
    std::vector<StoredColumn> columns;
    std::size_t chunks = 0;
    std::string record;  ///< Empty unless Sluice wrote the file.
    std::string pandas_metadata;
  };

  class ColumnarEncoder {
   public:
    virtual ~ColumnarEncoder() = default;

    virtual void write(Chunk const& chunk) = 0;
    virtual void finish(std::string const& record) = 0;
  };
}  // namespace sluice::io
