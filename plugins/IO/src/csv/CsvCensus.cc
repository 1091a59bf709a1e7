#include "plugins/IO/src/csv/CsvCensus.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/Interrupt.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/IO/src/csv/CellKinds.h"
#include "plugins/IO/src/csv/Record.h"
#include "plugins/IO/src/csv/TextTable.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t census_blocks_per_thread = 4;

    struct FileCensus {
      std::vector<std::string> names;  ///< By field, as are the kinds.
      std::vector<CellKinds> kinds;
      bool has_plain_index = false;
      bool has_semicolons = false;
      std::uint64_t rows = 0;
      std::optional<std::uint64_t> events;
      std::vector<std::size_t> fields;  ///< Of each column of the first file.
    };

    /// Calls `body` for each index in parallel, and throws what the lowest one has thrown.
    void for_each_in_order_of_faults(std::size_t count, std::function<void(std::size_t)> const& body) {
      std::vector<std::exception_ptr> errors(count);
      parallel_for_each(count, [&](std::size_t index) {
        try {
          body(index);
        } catch (Error const&) {
          errors[index] = std::current_exception();
        }
      });
      for (auto const& error : errors) {
        if (error) std::rethrow_exception(error);
      }
    }

    std::vector<CellKinds> kinds_in(Block const& block, TextTable const& table, LayoutRules const& rules) {
      std::vector<CellKinds> columns(table.names().size());
      for (std::size_t field = 0; field < columns.size(); ++field) {
        auto const null = rules.nulls.find(table.names()[field]);
        CellKinds kinds;
        for (auto const cell : TextTable::cells(block, field)) {
          kinds.note(cell.empty() && null != rules.nulls.end() ? std::string_view(null->second) : cell);
          if (kinds.has_text()) break;
        }
        // Between commas, "1,2" is as likely a list.
        if (table.layout().separator == ',' && (kinds.has(Mark::comma) || kinds.has(Mark::ambiguous_comma))) {
          kinds.note_text();
        }
        columns[field] = kinds;
      }
      return columns;
    }

    FileCensus census_of_file(std::string const& path, LayoutRules const& rules, std::size_t blocks_at_once) {
      TextTable table(path, rules);
      FileCensus file;
      file.names = table.names();
      file.kinds.resize(file.names.size());
      file.has_plain_index = table.has_index();
      file.has_semicolons = table.layout().separator == ';';
      std::uint64_t events = 0;
      std::optional<EventKey> key;
      for (auto parse = table.next(); parse;) {
        if (interrupted()) throw Error("interrupted while finding the types of {}", input_name(path));
        std::vector<decltype(parse)> parsers;
        for (; parse && parsers.size() < blocks_at_once; parse = table.next()) parsers.push_back(std::move(parse));
        std::vector<std::shared_ptr<Block const>> blocks(parsers.size());
        std::vector<std::vector<CellKinds>> kinds(parsers.size());
        for_each_in_order_of_faults(parsers.size(), [&](std::size_t index) {
          blocks[index] = parsers[index]();
          kinds[index] = kinds_in(*blocks[index], table, rules);
        });
        for (std::size_t index = 0; index < blocks.size(); ++index) {
          auto const& block = *blocks[index];
          table.leave(block);
          for (std::size_t field = 0; field < file.kinds.size(); ++field) file.kinds[field].add(kinds[index][field]);
          file.has_plain_index = file.has_plain_index && std::ranges::all_of(TextTable::cells(block, 0), is_row_number);
          file.rows += block.rows;
          for (auto const& group : block.groups) events += std::exchange(key, group.key) != group.key ? 1 : 0;
        }
      }
      if (table.layout().has_keys()) file.events = events;
      return file;
    }

    /// Finds the columns as a job would, and refuses any other.
    void find_fields(FileCensus& file, Schema const& columns, std::string const& path, std::string const& first) {
      std::vector<bool> is_taken(file.names.size());
      for (auto const field : layout_under_header(file.names, columns, input_name(path)).fields) {
        file.fields.push_back(field.value_or(0));
        is_taken[file.fields.back()] = true;
      }
      for (std::size_t field = file.has_plain_index ? 1 : 0; field < file.names.size(); ++field) {
        if (is_taken[field] || file.names[field].empty()) continue;
        throw Error("{}: it has a column {}, which {} lacks; convert them apart, or name the columns to write",
                    input_name(path), excerpt(file.names[field]), input_name(first));
      }
    }

    /// Leaves as text the columns in which the mark of 1,234 or 1.234 may set off thousands, going by the other numbers
    /// of the file. Returns whether there were any.
    bool keep_doubtful_marks(FileCensus const& file, Schema& columns) {
      CellKinds all;
      for (std::size_t column = 0; column < columns.size(); ++column) {
        if (columns[column].type != ColumnType::text) all.add(file.kinds[file.fields[column]]);
      }
      bool const has_points = all.has(Mark::point) || all.has(Mark::ambiguous_point);
      bool const doubts_commas =
          all.has(Mark::ambiguous_comma) && (has_points || !(all.has(Mark::comma) || file.has_semicolons));
      bool const doubts_points = all.has(Mark::ambiguous_point) &&
                                 (all.has(Mark::comma) || (all.has(Mark::ambiguous_comma) && file.has_semicolons));
      for (std::size_t column = 0; column < columns.size(); ++column) {
        auto const kinds = file.kinds[file.fields[column]];
        if ((doubts_commas && kinds.has(Mark::ambiguous_comma)) ||
            (doubts_points && kinds.has(Mark::ambiguous_point))) {
          columns[column].type = ColumnType::text;
        }
      }
      return doubts_commas || doubts_points;
    }
  }  // namespace

  CsvCensus take_census(std::vector<std::string> const& paths, LayoutRules const& rules) {
    auto const threads = static_cast<std::size_t>(thread_count());
    auto const blocks_at_once = census_blocks_per_thread * threads / std::min(paths.size(), threads);
    std::vector<FileCensus> files(paths.size());
    for_each_in_order_of_faults(
        paths.size(), [&](std::size_t index) { files[index] = census_of_file(paths[index], rules, blocks_at_once); });

    CsvCensus census;
    auto const& first = files.front();
    bool const drops_index = first.has_plain_index && std::ranges::all_of(files, [&](FileCensus const& file) {
                               return file.has_plain_index || file.names.front() != first.names.front();
                             });
    for (auto const& name : std::span(first.names).subspan(drops_index ? 1 : 0)) {
      if (!name.empty()) census.columns.push_back({name, ColumnType::text, {}});
    }
    std::vector<CellKinds> kinds(census.columns.size());
    for (std::size_t index = 0; index < files.size(); ++index) {
      auto& file = files[index];
      find_fields(file, census.columns, paths[index], paths.front());
      for (std::size_t column = 0; column < kinds.size(); ++column) kinds[column].add(file.kinds[file.fields[column]]);
      census.rows += file.rows;
      if (file.events) census.events = census.events.value_or(0) + *file.events;
    }
    for (std::size_t column = 0; column < kinds.size(); ++column) census.columns[column].type = kinds[column].type();
    // A column that becomes text no longer vouches for the commas of another.
    for (bool changed = true; std::exchange(changed, false);) {
      for (auto const& file : files) changed = keep_doubtful_marks(file, census.columns) || changed;
    }
    return census;
  }
}  // namespace sluice::io
