#include "plugins/IO/src/Preamble.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/CommentedHeader.h"
#include "plugins/IO/src/Number.h"
#include "plugins/IO/src/Record.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t max_title_lines = 1000;
    constexpr std::size_t max_preamble_bytes = std::size_t{16} << 20;
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

    struct Place {
      std::size_t offset = 0;
      std::uint64_t line = 1;
    };

    struct Row {
      Place place;
      Record record;
    };

    std::size_t count_numbers(Record const& record) {
      return static_cast<std::size_t>(
          std::ranges::count_if(record.cells, [](auto const& cell) { return is_number(trimmed(cell)); }));
    }

    bool is_all_numbers(Record const& record) { return count_numbers(record) == record.filled(); }

    bool starts_like_a_number(Record const& record) {
      return trimmed(record.cells.front()).find_first_of("0123456789+-.") == 0;
    }

    bool is_all_words(Record const& record) { return count_numbers(record) == 0 && !starts_like_a_number(record); }

    bool is_binary(std::string_view line) {
      return std::ranges::any_of(line, [](char c) { return static_cast<unsigned char>(c) < '\a'; });
    }

    /// The separator that a line such as sep=; declares.
    std::optional<char> declared_separator(std::string_view line) {
      line.remove_prefix(line.starts_with('"') ? 1 : 0);
      constexpr std::string_view key = "sep=";
      if (line.size() <= key.size() || !equal_ignoring_case(line.substr(0, key.size()), key)) return std::nullopt;
      auto const separator = line[key.size()];
      bool const alone = line.find_first_not_of(" \t\",;", key.size() + 1) == std::string_view::npos;
      return alone && !is_digit(separator) && std::string_view("\"./-#").find(separator) == std::string_view::npos
                 ? std::optional(separator)
                 : std::nullopt;
    }

    /// Goes down a file until it has seen the first row.
    class Preamble {
     public:
      Preamble(std::string_view text, bool complete, Schema const& schema, std::string_view name)
          : text_(text), complete_(complete), schema_(&schema), name_(name) {}

      std::optional<Layout> read() {
        here_.offset = text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
        while (here_.offset < text_.size() && titles_.size() < max_title_lines) {
          if (skip_remark()) continue;
          auto const readings = split_every_way();
          if (readings.empty()) return std::nullopt;
          if (auto layout = take_line(readings)) return layout;
        }
        return complete_ || titles_.size() == max_title_lines ? std::optional(conclude(std::nullopt)) : std::nullopt;
      }

     private:
      std::string where(Place place) const { return fmt::format("{}:{}", name_, place.line); }

      /// The place after the record of `bytes` bytes at `place`.
      Place after(Place place, std::size_t bytes) const {
        auto const size = bytes + (text_.substr(place.offset + bytes).starts_with("\r\n") ? 2 : 1);
        return {.offset = place.offset + size, .line = place.line + count_line_ends(text_.substr(place.offset, size))};
      }

      std::string_view line_at(Place place) const {
        auto const* const start = text_.data() + place.offset;
        return {start, find_line_end(start)};
      }

      /// Steps over the current line if it is blank, a comment or sep=.
      bool skip_remark() {
        auto const line = line_at(here_);
        check_is_text(line);
        auto const content = trimmed(line);
        if (content.starts_with('#') && !is_spreadsheet_error(content)) {
          note_comment(text_.substr(here_.offset, line.size() + 1));
        } else if (auto const separator = declared_separator(line); separator && !header_) {
          separators_ = {*separator};
        } else if (content.find_first_not_of(" \t\",;|\x1A") != std::string_view::npos ||
                   std::ranges::count(content, '"') % 2 != 0) {
          return false;
        }
        here_ = after(here_, line.size());
        return true;
      }

      void check_is_text(std::string_view line) const {
        if (is_binary(line.substr(0, max_line_bytes))) {
          throw Error("{}: this is binary data, not CSV text", where(here_));
        }
        if (line.size() > max_line_bytes) throw Error("{}: {}", where(here_), line_too_long);
        if (here_.offset > max_preamble_bytes) throw Error("{}: no row within the first 16 MiB", where(here_));
      }

      void note_comment(std::string_view line) {
        if (auto comment = CommentedHeader::read(line, *schema_)) comments_.emplace_back(here_, std::move(*comment));
      }

      /// The current record under each possible separator, or none if a quote in it may close in text yet to come.
      std::vector<Record> split_every_way() const {
        auto const rest = text_.substr(here_.offset);
        std::vector<Record> readings;
        for (auto const separator : separators_) {
          auto record = split_record(rest, separator);
          if (record.fault == QuoteFault::unclosed && record.bytes <= max_line_bytes && !complete_) return {};
          if (record.fault != QuoteFault::none || record.bytes > max_line_bytes) {
            auto const line = line_at(here_);
            record = {.cells = {std::string(line)}, .separator = separator, .bytes = line.size()};
          }
          readings.push_back(std::move(record));
        }
        return readings;
      }

      std::optional<Layout> take_line(std::vector<Record> const& readings) {
        auto const known = [&](Record const& record) { return match_names(record.cells, *schema_).known; };
        auto const& names = *std::ranges::max_element(readings, {}, known);
        if (match_names(names.cells, *schema_).sufficient) {
          header_ = {.place = here_, .record = names};
          here_ = after(here_, names.bytes);
          // A header split at blanks may yet turn out to be a title, like "Hits in x and y".
          return names.separator == blanks ? std::nullopt : std::optional(conclude(std::nullopt));
        }
        // Of readings with as many numbers, the first has the preferred separator.
        auto const score = [](Record const& record) {
          return std::tuple(is_all_numbers(record), count_numbers(record), record.filled() > 1);
        };
        auto const& values = *std::ranges::max_element(readings, {}, score);
        if (is_first_row(values)) return conclude(Row{.place = here_, .record = values});
        titles_.push_back({.place = here_, .record = known(names) > 1 ? names : values});
        here_ = after(here_, values.bytes);
        return std::nullopt;
      }

      bool is_first_row(Record const& record) const {
        auto const numbers = count_numbers(record);
        if (header_) return numbers > 0 && record.filled() >= header_->record.filled();
        auto const fits = [&](auto const& comment) { return comment.second.names.filled() == record.filled(); };
        if (numbers > 1 && std::ranges::any_of(comments_, fits)) return true;
        auto const suits = [](std::string const& cell, Column const& column) {
          return column.type == ColumnType::text || is_number(trimmed(cell));
        };
        return (numbers > 1 && is_all_numbers(record)) ||
               (numbers > 0 && std::ranges::equal(record.cells, *schema_, suits));
      }

      Layout conclude(std::optional<Row> const& first_row) const {
        if (header_) return under_header(*header_, first_row);
        auto const stray = find_stray(first_row);
        if (stray && is_all_words(stray->record) && (!first_row || comments_.empty())) {
          return under_header(*stray, std::nullopt);
        }
        auto const& start = stray ? stray : first_row;
        if (auto layout = under_comment(first_row ? first_row : stray)) return starting_at(std::move(*layout), start);
        if (!start) throw Error("{}:1: the file is empty: it has no header and no rows", name_);
        return starting_at(layout_without_header(*schema_), start);
      }

      /// A line that cannot pass for a title: a header that lacks a column, or a faulty first row.
      std::optional<Row> find_stray(std::optional<Row> const& first_row) const {
        auto const known = [&](Row const& row) { return match_names(row.record.cells, *schema_).known; };
        auto const closest = std::ranges::max_element(titles_, {}, known);
        if (closest != titles_.end() && known(*closest) > 1) return *closest;
        for (auto const& title : titles_) {
          auto const separator = first_row ? first_row->record.separator : title.record.separator;
          auto record = split_record(text_.substr(title.place.offset), separator);
          if (!first_row || !is_title(title.record, record, first_row->record)) {
            return Row{.place = title.place, .record = std::move(record)};
          }
        }
        return std::nullopt;
      }

      /// Judges a line above rows without a header, from its likeliest reading and its reading `as_row`.
      static bool is_title(Record const& likeliest, Record const& as_row, Record const& first_row) {
        auto const mostly_numbers = 2 * count_numbers(likeliest) > likeliest.filled();
        if (mostly_numbers || starts_like_a_number(as_row) || as_row.fault != QuoteFault::none) return false;
        return first_row.separator == blanks ? as_row.filled() != first_row.filled() : as_row.filled() == 1;
      }

      Layout under_header(Row const& header, std::optional<Row> const& first_row) const {
        auto names = header.record.cells;
        // Between blanks, the empty name of pandas' index column is just an indent.
        if (first_row && is_blank(text_[header.place.offset]) && first_row->record.cells.size() == names.size() + 1 &&
            std::ranges::all_of(first_row->record.cells.front(), is_digit)) {
          names.emplace(names.begin());
        }
        auto layout = layout_under_header(std::move(names), *schema_, where(header.place));
        auto const start = after(header.place, header.record.bytes);
        layout.separator = header.record.separator;
        layout.data_offset = start.offset;
        layout.data_line = start.line;
        return layout;
      }

      std::optional<Layout> under_comment(std::optional<Row> const& first_row) const {
        for (auto const& [place, comment] : std::views::reverse(comments_)) {
          if (first_row ? comment.heads(first_row->record, where(place)) : comment.match.sufficient) {
            return layout_under_header(comment.names.cells, *schema_, where(place));
          }
        }
        return std::nullopt;
      }

      Layout starting_at(Layout layout, std::optional<Row> const& row) const {
        auto const place = row ? row->place : here_;
        layout.separator = row ? row->record.separator : ',';
        layout.data_offset = place.offset;
        layout.data_line = place.line;
        return layout;
      }

      std::string_view text_;
      bool complete_;
      Schema const* schema_;
      std::string_view name_;
      std::vector<char> separators_{separators.begin(), separators.end()};
      Place here_;
      std::optional<Row> header_;
      std::vector<std::pair<Place, CommentedHeader>> comments_;
      std::vector<Row> titles_;
    };
  }  // namespace

  std::optional<Layout> read_preamble(std::string_view text, bool complete, Schema const& schema,
                                      std::string_view name) {
    return Preamble(text, complete, schema, name).read();
  }
}  // namespace sluice::io
