#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Table/interface/FileFormat.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/events/EventReader.h"
#include "plugins/IO/src/files/FileRecord.h"
#include "plugins/IO/src/files/TableFiles.h"
#include "plugins/IO/src/tools/Inspect.h"
#include "plugins/IO/src/tools/Merge.h"
#include "plugins/IO/src/tools/Rows.h"

namespace sluice::io {
  namespace {
    TableCells read_whole_table(std::string const& path, Schema const& schema) {
      auto const batch = EventReader({path}, {.schema = schema, .layout = {.finds_events = false}}).read_all(SIZE_MAX);
      if (batch.size() == 0) throw Error("interrupted while waiting for {}", path);
      auto const rows = batch.events.front().rows;
      TableCells cells{.rows = static_cast<Index>(rows), .columns = {}};
      std::vector<void*> places;
      for (auto const& column : schema)
        places.push_back(cells.columns.emplace_back(rows * size_of(column.type)).data());
      batch.copy({0, 1}, {0, 0, schema}, places);
      return cells;
    }

    std::string read_attachment(std::string const& path) {
      return is_columnar(path) ? attachment_in(open_columnar(path)->record, path) : "";
    }

    constexpr TableFunctions table_functions{open_rows, read_whole_table, inspect_table, merge_parts, read_attachment};

    bool register_formats() noexcept {
      for (auto const& known : extensions)
        register_file_format(
            {known.text, "TableReader", known.is_written ? "TableWriter" : "", "inputs", &table_functions});
      return true;
    }

    [[maybe_unused]] bool const are_registered = register_formats();
  }  // namespace
}  // namespace sluice::io
