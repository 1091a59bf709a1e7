#include "plugins/IO/src/tools/Inspect.h"

#include <fmt/format.h>

#include <fmt/ranges.h>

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
        // Arrow's own name says more about dates, decimals and nested values.
        auto const stored = column.field && column.type == ColumnType::text ? arrow_bridge().type_of(column) : "";
        auto const type = stored.empty() || stored.find("string") != std::string::npos
                              ? std::string(name_of(column.type))
                              : shown(stored);
        bool const is_unreadable = !column.unreadable.empty() && column.type != ColumnType::text;
        text += fmt::format("  {:<{}}  {}{}\n", shown(column.name), width, column.is_list ? "list of " : "",
                            is_unreadable ? "cannot be read: " + shown(column.unreadable) : type);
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

    std::uint64_t count_rows(ColumnarFile const& file) {
      std::uint64_t rows = 0;
      for (std::size_t chunk = 0; chunk < file.chunks; ++chunk) rows += file.rows_in(chunk);
      return rows;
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

    std::string describe_table(ColumnPlan const& plan) {
      auto const& file = *plan.file;
      auto const rows = count_rows(file);
      auto text = fact("format", file.format) +
                  (file.tree.empty() ? fact("row groups", file.chunks) : fact("tree", shown(file.tree)));
      text += fact("rows", rows);
      auto const& layout = *plan.layout;
      if (auto const events = layout.rows_are_events ? rows : layout.has_keys() ? count_events(plan) : 0; events > 0)
        text += fact("events", events);
      auto collections = plan.catalog.collections();
      std::ranges::transform(collections, collections.begin(), shown);
      if (!collections.empty()) text += fact("collections", fmt::format("{}", fmt::join(collections, ", ")));
      auto columns = plan.catalog.columns();
      std::erase_if(columns, std::mem_fn(&StoredColumn::is_whole_record));
      return text + describe_columns(columns);
    }

    std::string inspect_columnar(std::string const& path) {
      std::vector<std::string> trees;
      try {
        if (extension_of(path)->format == Format::root) trees = arrow_bridge().root_trees(path);
      } catch (Error const&) {  // NOLINT(bugprone-empty-catch): opening it says the same, with the file's name
      }
      if (trees.empty()) trees.emplace_back();
      std::string text;
      std::string record;
      for (auto const& tree : trees) {
        CutRules const rules{.layout = {.tree = tree}, .only_copies = true};
        ColumnPlan const plan(path, rules);
        text += (text.empty() ? "" : "\n") + describe_table(plan);
        record = plan.file->record;
      }
      return text + describe_record(parse_record(record, path));
    }

    std::string inspect_csv(std::string const& path) {
      auto const census = take_census({path});
      std::vector<StoredColumn> columns;
      columns.reserve(census.columns.size());
      for (auto const& column : census.columns) columns.push_back({column.name, column.type});
      return fact("format", "CSV") + fact("rows", census.rows) + (census.events ? fact("events", *census.events) : "") +
             describe_columns(columns) + describe_record(read_shard_record(path));
    }

    std::string inspect_folder(std::string const& folder) {
      auto const paths = expand_inputs({folder}).paths;
      std::uint64_t rows = 0;
      for (auto const& path : paths)
        rows += is_columnar(path) ? count_rows(*open_columnar(path)) : take_census({path}).rows;
      return fact("files", paths.size()) + fact("all rows", rows) + "\n" + fact("first file", shown(paths.front())) +
             inspect_table(paths.front());
    }
  }  // namespace

  std::string inspect_table(std::string const& path) {
    if (std::error_code missing; std::filesystem::is_directory(path, missing)) return inspect_folder(path);
    return is_columnar(path) ? inspect_columnar(path) : inspect_csv(path);
  }
}  // namespace sluice::io
