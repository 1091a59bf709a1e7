#pragma once

#include <string>
#include <string_view>

#include "plugins/IO/src/columnar/ColumnarFile.h"
#include "plugins/IO/src/csv/CsvFormat.h"

namespace sluice::io {
  /// Appends an event in the form that `ChunkBuilder` takes.
  void pack_event(std::string& bytes, EventRows const& event);

  /// Gathers events into chunks, whose ends depend on the events alone.
  class ChunkBuilder {
   public:
    /// As they are written: `run` if there are runs, `event`, the table's columns, and `file` if it has that.
    ChunkBuilder(std::vector<StoredColumn> columns, bool has_run, bool has_file);

    /// Takes the first event from `bytes`, and returns whether the chunk is full.
    bool take_event(std::string_view& bytes);

    /// It lasts until `clear`.
    Chunk chunk();
    void clear();

   private:
    struct Buffer {
      std::vector<char> bytes;
      std::vector<std::size_t> text_ends;
      std::vector<std::string_view> texts;
    };

    void add_key(std::size_t column, std::uint64_t key, std::size_t rows);
    void add_cells(std::size_t column, std::string_view& bytes, std::size_t rows);

    std::vector<StoredColumn> columns_;
    bool has_run_;
    bool has_file_;
    bool has_lists_;
    std::vector<Buffer> buffers_;
    std::vector<std::int64_t> offsets_{0};
    std::size_t bytes_ = 0;
  };
}  // namespace sluice::io
