#include "plugins/TrackML/src/Folder.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <map>
#include <ranges>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::trackml {
  namespace {
    namespace fs = std::filesystem;

    /// By their names in lower case, without the extension. A plain file goes before its gzip copy. A table that is
    /// there only in some other form has an empty path, so that its event is not passed over in silence.
    std::map<std::string, fs::path> tables_in(fs::path const& folder) {
      std::error_code error;
      fs::directory_iterator const entries(folder, error);
      if (error) {
        throw Error(
            "{}: cannot list it: {}; the input is a folder with detectors.csv and event files, or the table that "
            "sluice convert has made of one",
            folder.string(), error.message());
      }
      std::map<std::string, fs::path> tables;
      for (auto const& entry : entries) {
        auto const name = boost::to_lower_copy(entry.path().filename().string(), std::locale::classic());
        auto const dot = std::min(name.find('.'), name.size());
        auto& path = tables[name.substr(0, dot)];
        if (name.substr(dot) == ".csv" || (name.substr(dot) == ".csv.gz" && path.empty())) path = entry.path();
      }
      return tables;
    }

    fs::path require(std::map<std::string, fs::path> const& tables, fs::path const& folder, std::string const& name) {
      auto const found = tables.find(name);
      if (found != tables.end() && !found->second.empty()) return found->second;
      throw Error("{}.csv is missing, and so is its .gz{}", (folder / name).string(),
                  found == tables.end() ? "" : "; no other form of it can be read");
    }

    /// What stands before the dash in a name like "event000021000-cells", by the event's number.
    std::map<std::uint64_t, std::string> event_prefixes(std::map<std::string, fs::path> const& tables,
                                                        fs::path const& folder) {
      constexpr std::string_view start = "event";
      std::map<std::uint64_t, std::string> prefixes;
      for (auto const& name : std::views::keys(tables)) {
        if (!name.starts_with(start)) continue;
        std::uint64_t number = 0;
        auto const [end, error] = std::from_chars(name.data() + start.size(), name.data() + name.size(), number);
        std::string_view const kind = end;
        if (kind != "-cells" && kind != "-hits" && kind != "-truth" && kind != "-particles") continue;
        if (error != std::errc())
          throw Error("{}: its name has no event number that fits 64 bits", (folder / name).string());
        std::string const prefix(name.data(), end);
        if (auto const& earlier = prefixes.try_emplace(number, prefix).first->second; earlier != prefix) {
          throw Error("{}: the files that start with {} are event {} too; rename one", (folder / name).string(),
                      earlier, number);
        }
      }
      return prefixes;
    }
  }  // namespace

  bool is_trackml_folder(std::string const& folder) {
    auto const tables = tables_in(folder);
    return tables.contains("detectors") && std::ranges::any_of(std::views::keys(tables), [](std::string const& name) {
             return name.starts_with("event") && name.ends_with("-cells");
           });
  }

  fs::path detectors_file(fs::path const& folder) { return require(tables_in(folder), folder, "detectors"); }

  std::vector<EventFiles> list_events(std::vector<std::string> const& folders) {
    std::vector<EventFiles> events;
    for (std::size_t input = 0; input < folders.size(); ++input) {
      auto const tables = tables_in(folders[input]);
      auto const need = [&](std::string const& name) { return require(tables, folders[input], name); };
      auto const find = [&](std::string const& name) {
        return tables.contains(name) ? std::optional(need(name)) : std::nullopt;
      };
      auto const prefixes = event_prefixes(tables, folders[input]);
      if (prefixes.empty()) throw Error("{}: it has no file like event000000001-cells.csv", folders[input]);
      for (auto const& [number, prefix] : prefixes) {
        events.push_back({number, input, need(prefix + "-cells"), need(prefix + "-hits"), find(prefix + "-truth"),
                          find(prefix + "-particles")});
      }
    }
    return events;
  }
}  // namespace sluice::trackml
