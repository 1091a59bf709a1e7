#include "plugins/IO/src/csv/Preamble.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/CommentedHeader.h"
#include "plugins/IO/src/csv/LineShapes.h"
#include "plugins/IO/src/csv/Number.h"
#include "plugins/IO/src/csv/Record.h"
#include "plugins/IO/src/csv/TopLines.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t max_title_lines = 1000;

    struct Row {
      Place place;
      Record record;
    };

    bool is_all_numbers(Record const& record) { return count_numbers(record) == record.filled(); }

    bool starts_like_a_number(Record const& record) {
      return trimmed(record.cells.front()).find_first_of("0123456789+-.") == 0;
    }

    bool is_all_words(Record const& record) { return count_numbers(record) == 0 && !starts_like_a_number(record); }

    /// Goes down a file until it has seen the first row.
    class Preamble {
     public:
      Preamble(std::string_view text, bool complete, Schema const& schema, std::string_view name)
          : text_(text), complete_(complete), schema_(&schema), name_(name), lines_(text, name) {}

      std::optional<Layout> read() {
        auto const has_seen_enough = [&] { return titles_.size() == max_title_lines || shapes_.has_enough(); };
        while (!lines_.at_end() && !has_seen_enough()) {
          if (skip_remark()) continue;
          auto const readings = split_every_way();
          if (readings.empty()) return std::nullopt;
          if (schema_->empty()) {
            auto const& record = likeliest(readings);
            shapes_.add(lines_.here(), readings, record.separator);
            lines_.pass(record.bytes);
          } else if (auto layout = take_line(readings)) {
            return layout;
          }
        }
        if (!complete_ && !has_seen_enough()) return std::nullopt;
        return schema_->empty() ? conclude_by_shape() : conclude(std::nullopt);
      }

     private:
      /// Steps over the current line if it is blank, a comment or sep=.
      bool skip_remark() {
        auto const kind = lines_.classify(!header_ && shapes_.lines().empty());
        if (kind == TopLines::Kind::content) return false;
        auto const bytes = lines_.line().size();
        if (kind == TopLines::Kind::comment && shapes_.lines().empty())
          note_comment(text_.substr(lines_.here().offset, bytes + 1));
        lines_.pass(bytes);
        return true;
      }

      void note_comment(std::string_view line) {
        if (auto comment = CommentedHeader::read(line, *schema_))
          comments_.emplace_back(lines_.here(), std::move(*comment));
      }

      /// The current record under each possible separator, or none if a quote in it may close in text yet to come.
      std::vector<Record> split_every_way() const {
        auto const rest = text_.substr(lines_.here().offset);
        std::vector<Record> readings;
        for (auto const separator : lines_.separators()) {
          auto record = split_record(rest, separator);
          if (record.fault == QuoteFault::unclosed && record.bytes <= max_line_bytes && !complete_) return {};
          if (record.fault != QuoteFault::none || record.bytes > max_line_bytes) {
            auto const line = lines_.line();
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
          header_ = {.place = lines_.here(), .record = names};
          lines_.pass(names.bytes);
          // A header split at blanks may yet turn out to be a title, like "Hits in x and y".
          return names.separator == blanks ? std::nullopt : std::optional(conclude(std::nullopt));
        }
        auto const& values = likeliest(readings);
        if (is_first_row(values)) return conclude(Row{.place = lines_.here(), .record = values});
        titles_.push_back({.place = lines_.here(), .record = known(names) > 1 ? names : values});
        lines_.pass(values.bytes);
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
        if (!start) refuse_empty();
        return starting_at(layout_without_header(*schema_), start);
      }

      Layout conclude_by_shape() const {
        auto const row_of = [&](LineShapes::Line const& line) {
          return Row{line.place, split_record(text_.substr(line.place.offset), line.separator)};
        };
        if (auto const* const line = shapes_.header()) {
          auto const header = row_of(*line);
          if (header.record.fault == QuoteFault::none) return under_header(header, std::nullopt);
          throw Error("{}: the header has a quote that is not closed, or text after one", lines_.where(header.place));
        }
        auto const first_row = shapes_.lines().empty() ? std::nullopt : std::optional(row_of(shapes_.lines().front()));
        if (auto layout = under_comment(first_row)) return starting_at(std::move(*layout), first_row);
        if (!first_row) refuse_empty();
        throw Error("{}: the file has no header; add a line that names its columns", lines_.where(first_row->place));
      }

      [[noreturn]] void refuse_empty() const {
        throw Error("{}:1: the file is empty: it has no header and no rows", name_);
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
      static bool is_title(Record const& as_meant, Record const& as_row, Record const& first_row) {
        auto const mostly_numbers = 2 * count_numbers(as_meant) > as_meant.filled();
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
        auto layout = layout_under_header(std::move(names), *schema_, lines_.where(header.place));
        auto const start = lines_.after(header.place, header.record.bytes);
        layout.separator = header.record.separator;
        layout.data_offset = start.offset;
        layout.data_line = start.line;
        return layout;
      }

      std::optional<Layout> under_comment(std::optional<Row> const& first_row) const {
        for (auto const& [place, comment] : std::views::reverse(comments_)) {
          if (first_row ? comment.heads(first_row->record, lines_.where(place))
                        : comment.match.sufficient || schema_->empty()) {
            return layout_under_header(comment.names.cells, *schema_, lines_.where(place));
          }
        }
        return std::nullopt;
      }

      Layout starting_at(Layout layout, std::optional<Row> const& row) const {
        auto const place = row ? row->place : lines_.here();
        layout.separator = row ? row->record.separator : ',';
        layout.data_offset = place.offset;
        layout.data_line = place.line;
        return layout;
      }

      std::string_view text_;
      bool complete_;
      Schema const* schema_;
      std::string_view name_;
      TopLines lines_;
      std::optional<Row> header_;
      std::vector<std::pair<Place, CommentedHeader>> comments_;
      std::vector<Row> titles_;
      LineShapes shapes_;  ///< Only with an empty schema.
    };
  }  // namespace

  std::optional<Layout> read_preamble(std::string_view text, bool complete, Schema const& schema, std::string_view name,
                                      Renames const& renames) {
    if (renames.empty()) return Preamble(text, complete, schema, name).read();
    // The header is known by the names that it has in the file.
    auto in_file = schema;
    std::unordered_set<std::string_view> changed;
    for (auto const& [from, to] : renames) changed.insert({from, to});
    std::erase_if(in_file, [&](Column const& column) { return changed.contains(column.name); });
    for (auto const& rename : renames) in_file.push_back({rename.first, ColumnType::float64, 0});
    auto layout = Preamble(text, complete, schema.empty() ? schema : in_file, name).read();
    if (!layout) return layout;
    if (!layout->has_header) throw Error("{}: it has no header, so no column can be renamed", name);
    auto named = layout_under_header(renamed(layout->names, renames, name), schema, name);
    named.separator = layout->separator;
    named.data_offset = layout->data_offset;
    named.data_line = layout->data_line;
    return named;
  }
}  // namespace sluice::io
