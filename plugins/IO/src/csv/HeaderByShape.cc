#include "plugins/IO/src/csv/HeaderByShape.h"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/TopLines.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t most_sampled_lines = 100;
    /// Long lines end the sample early, well within the limit for what stands above the rows.
    constexpr std::size_t most_sampled_bytes = std::size_t{8} << 20;

    /// A line, split at one separator.
    struct Shape {
      std::size_t cells = 0;
      std::size_t filled = 0;
      std::size_t numbers = 0;
      std::size_t bytes = 0;
    };

    struct Line {
      Place place;
      std::map<char, Shape> shapes;  ///< Under each separator that leaves its quotes in order.
      char separator = ',';          ///< The likeliest.

      Shape shape() const { return shapes.contains(separator) ? shapes.at(separator) : Shape{}; }
      bool is_data() const { return 2 * shape().numbers > shape().filled; }
    };

    Line measure(std::string_view text, Place place, std::vector<char> const& separators) {
      Line line{.place = place, .shapes = {}, .separator = separators.size() == 1 ? separators.front() : ','};
      std::size_t widest = 1;
      for (auto const separator : separators) {
        auto const record = split_record(text.substr(place.offset), separator);
        if (record.fault != QuoteFault::none || record.bytes > max_line_bytes) continue;
        Shape const shape{record.cells.size(), record.filled(), count_numbers(record), record.bytes};
        line.shapes[separator] = shape;
        // Blanks may pad any other separator, and commas may be decimal marks.
        bool const is_last_resort = separator == blanks || (separator == ',' && line.shape().numbers > 0);
        bool const has_only_numbers = shape.numbers == shape.filled && line.shape().numbers == 0;
        if (shape.cells > 1 && (is_last_resort ? widest == 1 || has_only_numbers : shape.cells > widest)) {
          widest = shape.cells;
          line.separator = separator;
        }
      }
      return line;
    }

    bool fits(Line const& row, Line const& header) {
      auto const shape = row.shapes.find(header.separator);
      auto const named = header.shape().filled;
      // Any two sentences may have as many words.
      return shape != row.shapes.end() && shape->second.cells >= named && shape->second.filled <= named &&
             (header.separator != blanks || shape->second.numbers > 0);
    }

    /// How many cells the first of `lines` would account for as the header.
    std::size_t cells_under(std::span<Line const> lines) {
      auto const& header = lines.front();
      auto const rows = std::ranges::count_if(lines, [&](Line const& row) { return fits(row, header); });
      return header.shape().filled * static_cast<std::size_t>(rows);
    }

    Line const* best_header(std::span<Line const> lines) {
      Line const* best = nullptr;
      std::size_t most_cells = 0;
      for (; !lines.empty(); lines = lines.subspan(1)) {
        // A title may be a date or a count. A row of numbers that others follow is never passed over as one.
        auto const cells = cells_under(lines);
        if (lines.front().is_data()) {
          if (lines.size() > 1 && fits(lines[1], lines.front())) break;
        } else if (!best || cells > most_cells) {
          best = &lines.front();
          most_cells = cells;
        }
      }
      return best;
    }

    Layout layout_under(Line const& header, std::string_view text, TopLines const& top) {
      auto const record = split_record(text.substr(header.place.offset), header.separator);
      auto const start = top.after(header.place, record.bytes);
      Layout layout;
      for (auto const& name : record.cells) layout.names.emplace_back(trimmed(name));
      layout.has_header = true;
      layout.separator = header.separator;
      layout.data_offset = start.offset;
      layout.data_line = start.line;
      return layout;
    }
  }  // namespace

  std::optional<Layout> find_header_by_shape(std::string_view text, bool complete, std::string_view name) {
    TopLines top(text, name);
    std::vector<Line> lines;
    std::optional<Place> comment;
    while (lines.size() < most_sampled_lines && (lines.empty() || top.here().offset < most_sampled_bytes)) {
      if (top.at_end()) {
        if (!complete) return std::nullopt;
        break;
      }
      auto const kind = top.classify(lines.empty());
      auto bytes = top.line().size();
      if (kind == TopLines::Kind::content) {
        bytes = std::max(bytes, lines.emplace_back(measure(text, top.here(), top.separators())).shape().bytes);
      } else if (kind == TopLines::Kind::comment && lines.empty()) {
        comment = {top.here().offset + std::min(top.line().find_first_not_of("# \t"), bytes), top.here().line};
      }
      top.pass(bytes);
    }
    if (auto const* const header = best_header(lines)) return layout_under(*header, text, top);
    if (comment) {
      // As numpy.savetxt writes it.
      auto const header = measure(text, *comment, top.separators());
      if (header.shape().filled > 0 && !header.is_data() &&
          (lines.empty() || lines.front().shape().filled == header.shape().filled)) {
        auto layout = layout_under(header, text, top);
        if (!lines.empty()) layout.separator = lines.front().separator;
        return layout;
      }
    }
    if (lines.empty()) throw Error("{}:1: the file is empty: it has no header and no rows", name);
    throw Error("{}: the file has no header; add a line that names its columns", top.where(lines.front().place));
  }
}  // namespace sluice::io
