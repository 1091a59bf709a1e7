#include "plugins/IO/src/columnar/FlatRows.h"

#include "plugins/IO/src/columnar/Convert.h"
#include "plugins/IO/src/csv/CsvFormat.h"

namespace sluice::io {
  void append_events(std::string& bytes, Chunk const& events, bool keeps_empty) {
    Block memory;
    auto singles = events.columns;
    std::span<Index const> offsets;
    for (auto& cells : singles) {
      if (!cells.offsets.empty()) offsets = cells.offsets;
      if (!cells.valid || cells.type == ColumnType::text) continue;
      auto const count = cells.start_of(events.rows);
      auto* const texts = memory.allocate(count * size_of(ColumnType::text));
      convert_cells(cells, 0, count, ColumnType::text, Conversion::rounding, texts, memory);
      cells = {ColumnType::text, texts, cells.offsets};
    }
    auto flat = singles;
    for (auto& cells : flat) {
      if (offsets.empty() || !cells.offsets.empty()) continue;
      auto* const repeated = memory.allocate(offsets.back() * size_of(cells.type));
      repeat_cells(std::exchange(cells.values, repeated), cells.type, offsets, repeated);
    }
    std::vector<ColumnCells> columns(flat.size());
    auto const append_between = [&](std::size_t first, std::size_t end) {
      std::ranges::transform(flat, columns.begin(),
                             [&](Cells const& cells) { return ColumnCells{cells.type, cells.at(first)}; });
      if (first < end) append_rows(bytes, {.columns = columns, .rows = end - first});
    };
    std::size_t written = 0;
    for (std::size_t event = 0; keeps_empty && event + 1 < offsets.size(); ++event) {
      if (offsets[event] < offsets[event + 1]) continue;
      append_between(std::exchange(written, offsets[event]), offsets[event]);
      static constexpr std::string_view nothing;
      std::ranges::transform(singles, columns.begin(), [&](Cells const& cells) {
        return cells.offsets.empty() ? ColumnCells{cells.type, cells.at(event)}
                                     : ColumnCells{ColumnType::text, &nothing};
      });
      append_rows(bytes, {.columns = columns, .rows = 1});
    }
    append_between(written, offsets.empty() ? events.rows : offsets.back());
  }
}  // namespace sluice::io
