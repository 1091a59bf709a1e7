#include "HeterogeneousCore/Framework/interface/FileFormat.h"
#include "HeterogeneousCore/Table/interface/detail/TableTools.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/columnar/ColumnarRows.h"
#include "plugins/IO/src/csv/CsvRows.h"
#include "plugins/IO/src/events/EventReader.h"
#include "plugins/IO/src/files/TableFiles.h"
#include "plugins/IO/src/tools/Inspect.h"
#include "plugins/IO/src/tools/Merge.h"

namespace sluice::io {
  namespace {
    std::unique_ptr<detail::RowReader> open_csv(std::string const& path) { return std::make_unique<CsvRows>(path); }

    detail::TableCells read_whole_table(std::string const& path, Schema const& schema) {
      auto const batch = EventReader({path}, schema, {.whole_files = true}).read_all(SIZE_MAX);
      if (batch.events.empty()) throw Error("interrupted while waiting for {}", path);
      auto const& whole = batch.events.front();
      detail::TableCells cells{.rows = static_cast<Index>(whole.rows), .columns = {}};
      std::vector<void*> places;
      for (auto const& column : schema)
        places.push_back(cells.columns.emplace_back(whole.rows * size_of(column.type)).data());
      batch.copy({&whole, 1}, schema, places);
      return cells;
    }

    bool register_formats() noexcept {
      for (auto const& [extension, format, is_written] : extensions) {
        detail::register_table_format(
            {std::string(extension), format == Format::csv ? open_csv : open_columnar_rows, read_whole_table});
        register_file_format({extension, "TableReader", is_written ? "TableWriter" : "", "inputs"});
      }
      detail::table_tools() = {inspect_table, merge_parts};
      return true;
    }

    [[maybe_unused]] bool const are_registered = register_formats();
  }  // namespace
}  // namespace sluice::io
