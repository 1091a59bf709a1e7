#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/FileFormat.h"
#include "plugins/IO/src/csv/TextTable.h"

namespace sluice::io {
  /// The rows of a CSV file whose columns and types are not known beforehand. Each cell is a number if it reads as one.
  class CsvRows final : public RowReader {
   public:
    explicit CsvRows(std::string const& path);

    std::vector<std::string> const& columns() const override { return columns_; }
    TableRow const* next() override;

   private:
    TableCell read_cell(std::string_view text);
    bool has_decimal_commas();

    TextTable table_;
    std::shared_ptr<Block const> block_;
    std::size_t next_row_ = 0;  ///< In the block.
    std::vector<std::string> columns_;
    std::vector<std::size_t> fields_;  ///< Of each column.
    TableRow row_;
    bool block_was_searched_ = false;
    bool saw_decimal_comma_ = false;
    bool saw_decimal_point_ = false;
  };
}  // namespace sluice::io
