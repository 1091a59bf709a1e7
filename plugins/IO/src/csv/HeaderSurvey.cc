#include "plugins/IO/src/csv/HeaderSurvey.h"

#include <mutex>
#include <tuple>
#include <unordered_set>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/FileStamp.h"
#include "plugins/IO/src/csv/BlockCutter.h"
#include "plugins/IO/src/csv/CsvCensus.h"
#include "plugins/IO/src/csv/Number.h"
#include "plugins/IO/src/csv/Preamble.h"
#include "plugins/IO/src/csv/Record.h"
#include "plugins/IO/src/csv/TextTable.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t survey_block_bytes = std::size_t{16} << 10;

    /// Any of them may be a mistake, which is for whoever made it to report.
    Schema as_optional(std::vector<std::string> const& wanted) {
      Schema schema;
      std::unordered_set<std::string> seen;
      for (auto const& name : wanted) {
        if (seen.insert(lower_case(name)).second) schema.push_back({name, ColumnType::float64, 0});
      }
      return schema;
    }

    /// Whether the first rows have more than their numbers under pandas' unnamed index. Nothing until all of those have
    /// come, so that the pace of a pipe does not decide it.
    std::optional<bool> has_labels(Layout const& layout, std::string_view top, bool complete) {
      constexpr std::size_t judged_rows = 100;
      if (!layout.has_header || layout.names.size() < 2 || !layout.names.front().empty()) return false;
      auto rows = top.substr(std::min(layout.data_offset, top.size()));
      rows = rows.substr(0, closed_records(rows, layout.separator));
      for (std::size_t row = 0; row < judged_rows && std::cmp_less(rows.data() - top.data(), max_line_bytes);) {
        if (rows.empty()) return complete ? std::optional(false) : std::nullopt;
        auto const record = split_record(rows, layout.separator);
        if (record.cells.size() >= layout.named_fields()) {
          if (!is_row_number(trimmed(record.cells.front()))) return true;
          ++row;
        }
        rows.remove_prefix(std::min(record.bytes + 1, rows.size()));
      }
      return false;
    }

    std::optional<Layout> read_layout(InputFile& file, Schema const& schema, LayoutRules const& rules) {
      std::optional<Layout> layout;
      auto const find = [&](std::string_view top, bool complete) {
        auto found = read_preamble(top, complete, schema, file.name(), rules.renames);
        auto const is_labelled = found ? has_labels(*found, top, complete) : std::nullopt;
        if (!found || !is_labelled) return layout;
        layout = found;
        if (*is_labelled) layout->names.front() = index_name(layout->names);
        return found;
      };
      try {
        BlockCutter cutter(file, file.name(), rules.encoding, find, survey_block_bytes);
        bool has_more = true;
        while (has_more) has_more = !cutter.next() && !layout && file.wait(Deadline::max());
      } catch (Error const&) {
        return std::nullopt;
      }
      return layout;
    }

    FileHeader header_of(Layout const& layout, Schema const& schema, std::vector<std::string> const& wanted) {
      FileHeader header{layout.has_header, {}, {}};
      std::unordered_set<std::string_view> const spellings(wanted.begin(), wanted.end());
      std::vector<Column const*> column_in(layout.names.size());
      for (std::size_t column = 0; column < layout.fields.size(); ++column) {
        if (auto const field = layout.fields[column]) column_in[*field] = &schema[column];
      }
      for (std::size_t field = 0; header.is_there && field < layout.names.size(); ++field) {
        std::string name(trimmed(layout.names[field]));
        if (column_in[field] && !spellings.contains(name)) name = column_in[field]->name;
        if (name.empty()) continue;
        if (field == layout.event_field || field == layout.run_field) {
          header.keys.push_back(name);
        }
        header.names.push_back(std::move(name));
      }
      return header;
    }

    /// Each part of a job asks again. Small files are read anew, since one could change within one tick of its clock.
    Schema column_types(std::vector<std::string> const& paths, LayoutRules const& rules) {
      constexpr std::uint64_t least_bytes = std::uint64_t{1} << 20;
      std::vector<FileStamp> stamps;
      std::uint64_t bytes = 0;
      for (auto const& path : paths) bytes += stamps.emplace_back(stamp_of(path)).bytes;
      if (bytes < least_bytes) return take_census(paths, rules).columns;
      std::tuple const question(paths, stamps, rules.renames, rules.encoding, rules.nulls);
      static std::mutex mutex;
      static std::pair<std::remove_const_t<decltype(question)>, Schema> last;
      std::scoped_lock const lock(mutex);
      if (last.first != question) last = {question, take_census(paths, rules).columns};
      return last.second;
    }
  }  // namespace

  std::optional<FileHeader> survey_header(InputFile& file, std::vector<std::string> const& wanted,
                                          LayoutRules const& rules) {
    auto const schema = as_optional(wanted);
    file.remember();
    auto const layout = read_layout(file, schema, rules);
    file.rewind();
    return layout ? std::optional(header_of(*layout, schema, wanted)) : std::nullopt;
  }

  std::vector<std::string> columns_of_long_numbers(std::string const& path, std::vector<std::string> const& wanted,
                                                   LayoutRules const& rules) {
    std::vector<std::string> found;
    try {
      TextTable table(path, rules);
      auto const schema = as_optional(wanted);
      auto const fields = layout_under_header(table.names(), schema, path).fields;
      auto const block = table.next()();
      for (std::size_t column = 0; block->rows > 0 && column < schema.size(); ++column) {
        auto const field = fields[column];
        if (!field) continue;
        auto const text = TextTable::cells(*block, *field).front();
        auto const whole = parse_number<std::int64_t>(text);
        if (whole.fault == NumberFault::none && is_long_whole_number(text, static_cast<double>(whole.value)))
          found.push_back(schema[column].name);
      }
    } catch (Error const&) {  // NOLINT(bugprone-empty-catch): it has no header, or reading it will name the fault
    }
    return found;
  }

  FileHeader survey_by_shape(std::vector<std::string> const& paths, LayoutRules const& rules, bool finds_types) {
    Schema stored;
    std::vector<std::string> names;
    if (finds_types) {
      stored = column_types(paths, rules);
      names = column_names(stored);
    } else {
      TextTable const table(paths.front(), rules);
      names.assign(table.names().begin() + (table.starts_with_plain_index() ? 1 : 0), table.names().end());
    }
    auto header = header_of(layout_under_header(std::move(names), {}, paths.front()), {}, {});
    header.stored = std::move(stored);
    return header;
  }
}  // namespace sluice::io
