#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <filesystem>

#include "HeterogeneousCore/Cli/src/Commands.h"
#include "HeterogeneousCore/Framework/interface/detail/Registry.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "ProjectTemplate.h"

namespace sluice::cli {
  namespace {
    namespace fs = std::filesystem;

    /// "my-tracker" gives "MyTracker".
    std::string type_name_for(std::string const& folder) {
      auto const is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
      if (folder.empty() || std::isalpha(static_cast<unsigned char>(folder[0])) == 0 ||
          !std::ranges::all_of(folder, is_part)) {
        throw ConfigError("'{}' cannot name a module; start with a letter, and use letters, digits, '-' and '_'",
                          folder);
      }
      std::string name;
      for (bool starts_word = true; char const c : folder) {
        bool const is_gap = c == '-' || c == '_';
        if (!is_gap) name += starts_word ? static_cast<char>(std::toupper(c)) : c;
        starts_word = is_gap;
      }
      if (detail::module_types().contains(name))
        throw ConfigError("there is a module type '{}' already; choose another name", name);
      return name;
    }
  }  // namespace

  void new_project(std::string const& folder) {
    auto path = fs::absolute(folder).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    auto const type = type_name_for(path.filename());
    std::error_code missing;
    if (fs::exists(path, missing) && !(fs::is_directory(path) && fs::is_empty(path))) {
      throw ConfigError("'{}' exists already; a new project needs a new or an empty folder", folder);
    }
    auto const prefix = fs::canonical("/proc/self/exe").parent_path().parent_path().string();
    make_folders(path);
    Publication publication;
    for (auto const& [name, text] : project_template) {
      auto filled = boost::replace_all_copy(std::string(text), "@NAME@", type);
      boost::replace_all(filled, "@PREFIX@", prefix);
      OutputFile file(path / boost::replace_all_copy(std::string(name), "Module", type));
      file.write(filled);
      file.stage(publication);
    }
    publication.commit();
    fmt::print("Wrote the module {} to '{}'. Its README.md says how to build, test and run it.\n", type, folder);
  }
}  // namespace sluice::cli
