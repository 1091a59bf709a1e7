#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "HeterogeneousCore/Table/interface/ColumnType.h"

namespace sluice::io {
  struct ColumnCells {
    ColumnType type;
    void const* cells;
  };

  /// One event, as it is written.
  struct EventRows {
    std::optional<std::uint64_t> run = std::nullopt;
    std::optional<std::uint64_t> number = std::nullopt;
    std::span<ColumnCells const> columns;
    std::size_t rows = 0;
    std::optional<std::size_t> file = std::nullopt;
  };

  /// Appends `text` as one cell: quoted where needed, and behind an apostrophe if a spreadsheet would run it.
  void append_text(std::string& bytes, std::string_view text);

  /// `text` without the apostrophe that `append_text` puts before a formula.
  std::string_view without_guard(std::string_view text);

  /// The first cell, as it is written if it is a number.
  std::string cell_text(ColumnCells cells);

  /// Appends a line for each row. A large event is formatted in parallel.
  void append_rows(std::string& bytes, EventRows const& event);
}  // namespace sluice::io
