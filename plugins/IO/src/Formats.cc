#include "plugins/IO/src/CsvRows.h"

namespace sluice::io {
  namespace {
    std::unique_ptr<detail::RowReader> open_csv(std::string const& path) { return std::make_unique<CsvRows>(path); }

    [[maybe_unused]] bool const csv_is_registered = detail::register_table_format({".csv", open_csv});
    [[maybe_unused]] bool const gzip_is_registered = detail::register_table_format({".csv.gz", open_csv});
  }  // namespace
}  // namespace sluice::io
