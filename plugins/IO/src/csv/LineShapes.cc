#include "plugins/IO/src/csv/LineShapes.h"

#include <algorithm>

namespace sluice::io {
  namespace {
    constexpr std::size_t most_sampled_lines = 100;
    /// Long lines end the sample early, well within the limit for what stands above the rows.
    constexpr std::size_t most_sampled_bytes = std::size_t{8} << 20;

    bool fits_under(LineShapes::Line const& row, LineShapes::Line const& header) {
      auto const shape = row.shapes.at(header.separator);
      auto const named = header.shape().filled;
      // Any two sentences may have as many words.
      return shape.cells >= named && shape.filled <= named && (header.separator != blanks || shape.numbers > 0);
    }
  }  // namespace

  void LineShapes::add(Place place, std::vector<Record> const& readings, char separator) {
    auto& line = lines_.emplace_back(Line{place, separator, {}});
    for (auto const& record : readings) {
      line.shapes[record.separator] = {record.cells.size(), record.filled(), count_numbers(record)};
    }
    // A lone number fits every separator, and under one that the file lacks all lines would have its shape.
    if (line.shape().cells == 1 && line.shapes.contains(',')) line.separator = ',';
  }

  bool LineShapes::has_enough() const {
    return lines_.size() >= most_sampled_lines || (!lines_.empty() && lines_.back().place.offset >= most_sampled_bytes);
  }

  LineShapes::Line const* LineShapes::header() const {
    Line const* best = nullptr;
    std::size_t most_cells = 0;
    for (auto rest = lines(); !rest.empty(); rest = rest.subspan(1)) {
      auto const& line = rest.front();
      auto const rows = std::ranges::count_if(rest, [&](Line const& row) { return fits_under(row, line); });
      auto const cells = line.shape().filled * static_cast<std::size_t>(rows);
      if (2 * line.shape().numbers > line.shape().filled) {
        // A title may be a date or a count. A row of numbers that others follow is never passed over as one.
        if (rest.size() > 1 && fits_under(rest[1], line)) break;
      } else if (line.shape().filled > 0 && (!best || cells > most_cells)) {
        best = &line;
        most_cells = cells;
      }
    }
    return best;
  }
}  // namespace sluice::io
