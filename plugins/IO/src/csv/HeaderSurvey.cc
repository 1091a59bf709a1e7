#include "plugins/IO/src/csv/HeaderSurvey.h"

#include <filesystem>
#include <mutex>
#include <unordered_set>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/csv/BlockCutter.h"
#include "plugins/IO/src/csv/CsvCensus.h"
#include "plugins/IO/src/csv/Preamble.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  namespace {
    namespace fs = std::filesystem;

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

    std::optional<Layout> read_layout(InputFile& file, Schema const& schema, Renames const& renames) {
      std::optional<Layout> layout;
      auto const find = [&](std::string_view top, bool complete) {
        return layout = read_preamble(top, complete, schema, file.name(), renames);
      };
      try {
        BlockCutter cutter(file, file.name(), find, survey_block_bytes);
        bool has_more = true;
        while (has_more) has_more = !cutter.next() && !layout && file.wait(Deadline::max());
      } catch (Error const&) {
        return std::nullopt;
      }
      return layout;
    }

    /// `stored` is empty, or has a column for each field.
    FileHeader header_of(Layout const& layout, Schema const& schema, std::vector<std::string> const& wanted,
                         std::vector<StoredColumn> const& stored) {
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
        if (field == layout.event_field || field == layout.run_field ||
            (!stored.empty() && stored[field].is_auxiliary)) {
          header.keys.push_back(name);
        }
        if (!stored.empty()) header.stored.push_back({name, stored[field].type});
        header.names.push_back(std::move(name));
      }
      return header;
    }

    /// Each part of a job asks again. A small file is read anew, since it could change within one tick of its clock.
    std::vector<StoredColumn> column_types(std::string const& path, CsvRows& rows) {
      constexpr std::uintmax_t least_bytes = std::uintmax_t{1} << 20;
      std::error_code no_size;
      auto const size = fs::file_size(path, no_size);
      if (no_size || size < least_bytes) return take_census(rows).columns;
      std::tuple const stamp(fs::canonical(path), size, fs::last_write_time(path));
      static std::mutex mutex;
      static std::pair<std::remove_const_t<decltype(stamp)>, std::vector<StoredColumn>> last;
      std::scoped_lock const lock(mutex);
      if (last.first != stamp) last = {stamp, take_census(rows).columns};
      return last.second;
    }
  }  // namespace

  std::optional<FileHeader> survey_header(InputFile& file, std::vector<std::string> const& wanted,
                                          Renames const& renames) {
    auto const schema = as_optional(wanted);
    file.remember();
    auto const layout = read_layout(file, schema, renames);
    file.rewind();
    return layout ? std::optional(header_of(*layout, schema, wanted, {})) : std::nullopt;
  }

  FileHeader survey_by_shape(std::string const& path, Renames const& renames, bool finds_types) {
    CsvRows rows(path);
    auto const layout = layout_under_header(renamed(rows.columns(), renames, path), {}, path);
    return header_of(layout, {}, {}, finds_types ? column_types(path, rows) : std::vector<StoredColumn>());
  }
}  // namespace sluice::io
