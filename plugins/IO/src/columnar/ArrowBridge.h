#pragma once

#include <functional>

#include "plugins/IO/src/columnar/ColumnarFile.h"

struct ArrowArrayStream;

namespace sluice::io {
  enum class Format : std::uint8_t { csv, parquet, arrow, root };

  struct RootOptions {
    std::string tree = "events";
    std::string root_class = "TTree";
  };

  /// The form of a table that is being written. It is handed over with one row for each event.
  struct TableShape {
    std::vector<StoredColumn> columns;
    bool as_rows = false;  ///< Each item of the lists becomes a row, on which the single values are repeated.
    std::shared_ptr<arrow::KeyValueMetadata const> metadata = nullptr;
    bool joins_inputs = false;
  };

  struct EncoderTarget {
    Format format;
    std::function<void(std::string_view)> sink;
    int descriptor;  ///< For ROOT, which is not written in order.
    std::string provenance;
    RootOptions root;
  };

  class ColumnarEncoder {
   public:
    virtual ~ColumnarEncoder() = default;
    /// Takes what `pack` has made, and leaves another string in its place. Other threads encode it.
    virtual void take(std::string& packed) = 0;
    virtual void finish(std::string const& record) = 0;
  };

  struct ArraySlice {
    StoredArray const* array;
    std::size_t first;
    std::size_t count;
  };

  struct Lists {
    std::vector<Index> offsets;  ///< From 0.
    StoredArray items;
  };

  /// The symbol `sluice_bridge` of the library that links to Apache Arrow. An array may point into what it is made of.
  struct ArrowBridge {
    /// Takes Parquet and both forms of Arrow IPC, by their content.
    std::unique_ptr<ColumnarFile> (*open)(std::string const& path);
    /// Takes the stream's arrays. If it `copies`, nothing that is read from it points into them.
    std::unique_ptr<ColumnarFile> (*open_in_memory)(ArrowArrayStream& stream, bool copies);
    /// Without a `tree`, takes the file's only TTree or RNTuple, or the one named Events.
    std::unique_ptr<ColumnarFile> (*open_root)(std::string const& path, std::string const& tree);
    std::vector<std::string> (*root_trees)(std::string const& path);
    /// Writes TH1 to TH3 into an empty file. `tables` is JSON, with the columns of each histogram under its name.
    void (*write_histograms)(int file, std::string const& tables, std::string const& record);
    /// Throws a `ConfigError` that says what to install.
    void (*require_uproot)();

    /// `name` is for messages.
    StoredArray (*array_of)(Cells const& cells, std::size_t rows, std::string const& name);
    Cells (*cells_of)(StoredArray const& array);
    /// One value of any type, as text that differs where the values do.
    std::string (*text_of)(StoredArray const& array, std::size_t row);
    std::string (*type_of)(StoredColumn const& column);
    bool (*has_dictionary)(StoredColumn const& column);
    std::size_t (*bytes_of)(StoredArray const& array);

    /// Gives the array the type that the column has, or throws if that might lose something.
    StoredArray (*conform)(StoredArray const& array, StoredColumn const& column);
    StoredArray (*empty_like)(StoredColumn const& column);
    StoredArray (*join)(std::span<ArraySlice const> slices);
    StoredArray (*take)(StoredArray const& array, std::span<Index const> places);
    Lists (*split_lists)(StoredArray const& array);
    StoredArray (*in_lists)(StoredArray const& items, std::span<Index const> offsets);

    /// Appends the arrays, which have a row for each event, in a form that outlasts the process.
    void (*pack)(std::span<StoredArray const> arrays, std::string& bytes);
    std::unique_ptr<ColumnarEncoder> (*write)(TableShape const& shape, EncoderTarget const& target);
  };

  /// Throws a `ConfigError` that says what to install.
  ArrowBridge const& arrow_bridge();
}  // namespace sluice::io
