#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/FileFormat.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/csv/BlockCutter.h"

namespace sluice::io {
  /// The rows of a CSV file whose columns and types are not known beforehand. Each cell is a number if it reads as one.
  class CsvRows final : public RowReader {
   public:
    explicit CsvRows(std::string const& path);

    std::vector<std::string> const& columns() const override { return columns_; }
    TableRow const* next() override;

    std::string const& name() const { return file_.name(); }

   private:
    bool next_block();
    char const* skip_remark() const;
    char const* take_row();
    TableCell read_cell(std::string_view text);
    bool has_decimal_commas();
    [[noreturn]] void reject_row() const;

    InputFile file_;
    BlockCutter cutter_;
    TextBlock block_;
    std::string_view rest_;  ///< Of the block.
    std::uint64_t line_ = 0;
    std::vector<std::string> columns_;
    TableRow row_;
    std::deque<std::string> unquoted_;  ///< What some of the row's cells point to.
    bool block_was_searched_ = false;
    bool saw_decimal_comma_ = false;
    bool saw_decimal_point_ = false;
  };
}  // namespace sluice::io
