#include <arrow/io/file.h>

#include "HeterogeneousCore/Utilities/interface/Export.h"
#include "plugins/IO/src/arrow/Files.h"
#include "plugins/IO/src/arrow/GroupWriter.h"
#include "plugins/IO/src/arrow/LeafFile.h"
#include "plugins/IO/src/arrow/MemoryPool.h"
#include "plugins/IO/src/root/RootFiles.h"

namespace sluice::io {
  namespace {
    std::unique_ptr<ColumnarFile> open_by_content(std::string const& path) {
      auto const file = checked(arrow::io::ReadableFile::Open(path, memory_pool()));
      auto const head = checked(file->ReadAt(0, 4))->ToString();
      if (head == "PAR1" || head == "PARE") return open_parquet(file);
      if (head == "ARRO") return open_ipc_file(file);
      if (head == "\xFF\xFF\xFF\xFF") return open_ipc_stream(path);
      if (head == "FEA1") throw Error("it is Feather version 1, which is not supported; write it as version 2");
      throw Error("its content is neither Parquet nor Arrow IPC");
    }

    constexpr ArrowBridge bridge_functions{
        .open = open_by_content,
        .open_in_memory = open_in_memory,
        .open_root = [](std::string const& path, std::string const& tree) { return as_columns(open_root(path, tree)); },
        .root_trees = root_trees,
        .write_histograms = write_histograms,
        .require_uproot = require_uproot,
        .array_of = array_of,
        .cells_of = cells_of,
        .text_of = text_of,
        .type_of =
            [](StoredColumn const& column) {
              return (column.is_list ? column.item : column.field)->type()->ToString();
            },
        .has_dictionary =
            [](StoredColumn const& column) { return column.field && has_dictionary(column.field->type()); },
        .bytes_of = [](StoredArray const& array) -> std::size_t { return weight_of(*array, 0, array->length()); },
        .conform = conform,
        .empty_like =
            [](StoredColumn const& column) {
              return checked(arrow::MakeEmptyArray(column.field ? travelling_type(column.field->type())
                                                                : arrow_type(column.type)));
            },
        .join = join,
        .take = take,
        .split_lists = split_lists,
        .in_lists = in_lists,
        .pack = pack,
        .write = write_groups};
  }  // namespace
}  // namespace sluice::io

extern "C" SLUICE_API sluice::io::ArrowBridge const sluice_bridge = sluice::io::bridge_functions;
