#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Index.h"
#include "HeterogeneousCore/Table/interface/Schema.h"
#include "HeterogeneousCore/Utilities/interface/Export.h"

// The file formats that plugins bring, for `sluice convert`, `read_table` and the commands that run no job.

namespace sluice {
  struct TableCell {
    /// As the file spells it.
    std::string_view text;
    /// None for a cell that is text.
    std::variant<std::monostate, std::int64_t, std::uint64_t, double> number;
  };

  struct TableRow {
    /// From 1. A format without lines counts rows.
    std::uint64_t line = 0;
    /// One for each column.
    std::vector<TableCell> cells;
    /// It stands for an event that has nothing but its number, which a table of rows would not show.
    bool is_empty_event = false;
  };

  /// Streams all the columns of one file. Throws an `Error` that names the file.
  class SLUICE_API RowReader {
   public:
    virtual ~RowReader() = default;

    /// No two are the same.
    virtual std::vector<std::string> const& columns() const = 0;

    /// Whether the column says nothing that the others do not, as a counter does, so that a copy may lack it.
    virtual bool is_redundant(std::size_t /*column*/) const { return false; }

    /// Whether the format shows the events that have no rows.
    virtual bool has_empty_events() const { return false; }

    /// Null at the end. The row lasts until the next call.
    virtual TableRow const* next() = 0;
  };

  /// Whole columns, in the order and with the types of a schema.
  struct TableCells {
    Index rows = 0;
    std::vector<std::vector<std::byte>> columns;
  };

  /// What can be done with a table outside a job. Each throws an `Error` that names the file.
  struct TableFunctions {
    std::unique_ptr<RowReader> (*open)(std::string const& path);
    TableCells (*read)(std::string const& path, Schema const& schema);
    /// What `sluice inspect` prints.
    std::string (*inspect)(std::string const& path);
    /// `sluice merge`: the parts are all files, or all folders.
    void (*merge)(std::vector<std::string> const& parts, std::string const& output);
    /// The `Source::attachment` of the job that wrote the file, or nothing.
    std::string (*attachment)(std::string const& path);
  };

  /// One kind of file. Its texts are literals.
  struct FileFormat {
    std::string_view extension;  ///< In lower case, like ".csv.gz".
    // The types of module that `sluice convert` takes for it.
    std::string_view reader;
    std::string_view writer;                ///< Empty if there is none.
    std::string_view writer_key = "input";  ///< Under which that names what it writes.
    TableFunctions const* table = nullptr;  ///< If it holds a table.

    /// For a kind of folder, which has no extension. A job with its reader also takes the tables that it was converted
    /// to, through their reader.
    bool (*is_folder_of)(std::string const& path) = nullptr;
    std::string_view products = "source";   ///< What the writer of `sluice convert` reads, as on the command line.
    std::string_view converting_flag = {};  ///< A parameter of the reader that `sluice convert` sets to true.

    /// Whether a file or a folder is of this kind by its content, whatever its name. It is not asked about a pipe.
    bool (*recognises)(std::string const& path) = nullptr;
    /// What `sluice inspect` prints, for a format that holds no table.
    std::string (*inspect)(std::string const& path) = nullptr;
  };

  /// For a plugin's static initialiser.
  SLUICE_API void register_file_format(FileFormat const& format) noexcept;

  /// Those of the plugins that are loaded.
  SLUICE_API std::vector<FileFormat const*> file_formats();

  /// The format with the longest extension that ends `path` in any letter case, or null.
  SLUICE_API FileFormat const* find_file_format(std::string_view path);

  /// The same, if it holds a table.
  SLUICE_API FileFormat const* find_table_format(std::string_view path);

  /// The format that recognises the content of an input, or else the one that its name gives, or null.
  SLUICE_API FileFormat const* find_input_format(std::string const& path);

  SLUICE_API std::vector<std::string_view> table_extensions();
}  // namespace sluice
