#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/CsvRows.h"
#include "plugins/IO/src/EventReader.h"

namespace sluice::io {
  namespace {
    std::unique_ptr<detail::RowReader> open_csv(std::string const& path) { return std::make_unique<CsvRows>(path); }

    detail::TableCells read_csv(std::string const& path, Schema const& schema) {
      auto const batch = EventReader({path}, schema, {.stops_at_interrupt = false}).read_all(SIZE_MAX);
      std::size_t rows = 0;
      for (auto const& event : batch.events) rows += event.rows;
      if (rows > max_index) throw Error("{}: it has more than {} rows, the limit for a table", path, max_index);
      detail::TableCells cells{.rows = static_cast<Index>(rows), .columns = {}};
      std::vector<void*> places;
      for (auto const& column : schema)
        places.push_back(cells.columns.emplace_back(rows * size_of(column.type)).data());
      for (auto const& event : batch.events) {
        batch.copy(event, schema, places);
        for (std::size_t column = 0; column < schema.size(); ++column) {
          places[column] = static_cast<std::byte*>(places[column]) + event.rows * size_of(schema[column].type);
        }
      }
      return cells;
    }

    [[maybe_unused]] bool const csv_is_registered = detail::register_table_format({".csv", open_csv, read_csv});
    [[maybe_unused]] bool const gzip_is_registered = detail::register_table_format({".csv.gz", open_csv, read_csv});
  }  // namespace
}  // namespace sluice::io
