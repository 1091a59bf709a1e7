#include "plugins/IO/src/tools/Inspect.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "plugins/IO/src/columnar/ColumnPlan.h"
#include "plugins/IO/src/csv/CsvCensus.h"
#include "plugins/IO/src/files/FileRecord.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  namespace {
    /// A file's text must not steer the terminal.
    std::string shown(std::string const& text) {
      bool const is_plain = !text.empty() && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
      return is_plain ? text : excerpt(text);
    }

    template <class T>
    std::string fact(std::string_view name, T const& value) {
      return fmt::format("{:<12}{}\n", name, value);
    }

    std::string describe_columns(std::vector<StoredColumn> const& columns) {
      std::size_t width = 0;
      for (auto const& column : columns) width = std::max(width, shown(column.name).size());
      std::string text = "\ncolumns\n";
      for (auto const& column : columns) {
        auto const type = fmt::format("{}{}", column.is_list ? "list of " : "", name_of(column.type));
        text += fmt::format("  {:<{}}  {}\n", shown(column.name), width,
                            column.unreadable.empty() ? type : "cannot be read: " + shown(column.unreadable));
      }
      return text;
    }

    std::string describe_record(Json const& record) {
      if (record.is_null()) return "\nIt has no provenance.\n";
      auto text = fmt::format("\nwritten by Sluice {}, in format version {}\n", shown(record["sluice_version"]),
                              record["format_version"].dump());
      if (record.contains("shard")) {
        text += fact("shard", fmt::format("{}/{}", record["shard"]["index"].dump(), record["shard"]["count"].dump()));
      }
      if (record.contains("partial")) text += fact("partial", "its job was interrupted");
      for (auto const* const key : {"seed", "events"}) {
        if (record.contains(key)) text += fact(fmt::format("job.{}", key), to_text(record[key]));
      }
      for (auto const& [name, module] : record["modules"].items()) {
        text += fmt::format("\n{} ({})\n", shown(name), shown(module["type"]));
        for (auto const& [key, value] : module["parameters"].items()) {
          text += fmt::format("  {} = {}\n", shown(key), to_text(value));
        }
      }
      return text;
    }

    std::uint64_t count_events(ColumnPlan const& plan) {
      std::uint64_t events = 0;
      std::optional<EventKey> key;
      for (std::size_t chunk = 0; chunk < plan.file->chunks; ++chunk) {
        auto const keys = plan.read_keys(chunk);
        if (keys->bad_line) return 0;
        for (auto const& group : keys->groups) events += std::exchange(key, group.key) != group.key ? 1 : 0;
      }
      return events;
    }

    std::string inspect_columnar(std::string const& path) {
      ColumnPlan const plan(path, {}, {});
      auto const& file = *plan.file;
      std::uint64_t rows = 0;
      for (std::size_t chunk = 0; chunk < file.chunks; ++chunk) rows += file.rows_in(chunk);
      auto text = fact("format", file.format) +
                  (file.tree.empty() ? fact("row groups", file.chunks) : fact("tree", shown(file.tree)));
      text += fact("rows", rows);
      bool const has_lists = std::ranges::any_of(file.columns, &StoredColumn::is_list);
      if (auto const events = has_lists ? rows : plan.layout->has_keys() ? count_events(plan) : 0; events > 0) {
        text += fact("events", events);
      }
      return text + describe_columns(file.columns) + describe_record(parse_record(file.record, path));
    }
  }  // namespace

  std::string inspect_table(std::string const& path) {
    if (is_columnar(path)) return inspect_columnar(path);
    auto const census = take_census({path});
    std::vector<StoredColumn> columns;
    columns.reserve(census.columns.size());
    for (auto const& column : census.columns) columns.push_back({column.name, column.type});
    return fact("format", "CSV") + fact("rows", census.rows) + (census.events ? fact("events", *census.events) : "") +
           describe_columns(columns) + describe_record(read_shard_record(path));
  }
}  // namespace sluice::io
