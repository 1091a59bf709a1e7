#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/CsvRows.h"
#include "plugins/IO/src/EventReader.h"

namespace sluice::io {
  namespace {
    std::unique_ptr<detail::RowReader> open_csv(std::string const& path) { return std::make_unique<CsvRows>(path); }

    detail::TableCells read_csv(std::string const& path, Schema const& schema) {
      auto const batch = EventReader({path}, schema, {.whole_files = true}).read_all(SIZE_MAX);
      if (batch.events.empty()) throw Error("interrupted while waiting for {}", path);
      auto const& whole = batch.events.front();
      detail::TableCells cells{.rows = static_cast<Index>(whole.rows), .columns = {}};
      std::vector<void*> places;
      for (auto const& column : schema)
        places.push_back(cells.columns.emplace_back(whole.rows * size_of(column.type)).data());
      batch.copy(whole, schema, places);
      return cells;
    }

    [[maybe_unused]] bool const csv_is_registered = detail::register_table_format({".csv", open_csv, read_csv});
    [[maybe_unused]] bool const gzip_is_registered = detail::register_table_format({".csv.gz", open_csv, read_csv});
  }  // namespace
}  // namespace sluice::io
