#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/IO/src/columnar/ColumnarFile.h"
#include "plugins/IO/src/csv/Number.h"
#include "plugins/IO/src/events/EventKey.h"
#include "plugins/IO/src/events/Layout.h"
#include "plugins/IO/src/files/Bytes.h"

namespace sluice::io {
  /// The parsed rows of one stretch of a file. Lines count from 0 at the start of the stretch.
  struct Block {
    /// Rows with one key. They reach to the next group, or to the end of the block.
    struct Group {
      EventKey key;
      std::size_t first_row;
      std::size_t line;
    };

    /// The first number with a kind of decimal mark.
    struct MarkUse {
      Mark mark;
      std::string text;
      std::size_t line;
    };

    struct BadLine {
      std::string cause;
      std::size_t line;
    };

    std::shared_ptr<Layout const> layout;
    std::vector<char const*> columns;                  ///< In the order of the schema.
    std::vector<Bytes> storage;                        ///< Of the columns that it has made.
    std::vector<std::shared_ptr<void const>> lenders;  ///< Of those that lie where a library has read them.
    std::pmr::monotonic_buffer_resource characters;    ///< What the text cells point to.
    std::size_t rows = 0;
    std::size_t lines = 0;
    std::vector<Group> groups;
    std::vector<MarkUse> mark_uses;
    std::optional<BadLine> bad_line;   ///< Parsing stopped here.
    std::exception_ptr error;          ///< Reading stopped after these rows.
    std::optional<double> share_read;  ///< Of its file, with this block.
    bool last = false;                 ///< Of its file.
    bool ends_chunks = false;          ///< It follows the last table in memory.

    // Of Parquet, Arrow and ROOT:
    std::size_t first_row = 0;         ///< Of the chunk, where a shard starts within it.
    std::vector<FilePlace> deferred;   ///< By column: where one that is null in `columns` is still to be read from.
    std::vector<StoredArray> carried;  ///< With all rows of the chunk.
    std::size_t carried_bytes = 0;

    // Where each row is an event, in place of `groups`:
    std::vector<std::span<Index const>> offsets;  ///< By table; empty for one row each. They start anywhere.
    std::uint64_t const* numbers = nullptr;
    std::uint64_t const* runs = nullptr;
    std::uint64_t const* files = nullptr;
    std::size_t repeats = 0;  ///< If they may be hits: the rows with the key of the row before.

    // What the folders of a CSV file say.
    std::optional<std::uint64_t> implied_run;
    std::optional<std::uint64_t> implied_event;

    char* allocate(std::size_t bytes) { return storage.emplace_back(bytes).data(); }

    /// Gives all rows the value of a column that the file lacks.
    void fill_with_fallback(void* cells, Column const& column);

    /// A copy of `text` that lives as long as the block.
    std::string_view keep(std::string_view text) {
      auto* const kept = static_cast<char*>(characters.allocate(text.size() + 1, 1));
      return {kept, text.copy(kept, text.size())};
    }
  };
}  // namespace sluice::io
