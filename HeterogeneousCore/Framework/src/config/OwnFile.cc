#include "HeterogeneousCore/Framework/interface/detail/OwnFile.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <set>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "HeterogeneousCore/Utilities/interface/Paths.h"

namespace sluice::detail {
  namespace {
    namespace fs = std::filesystem;

    /// The job makes its output folder when it starts.
    bool is_in_new_output_folder(std::string const& path, Configuration const& configuration) {
      return configuration.output && !fs::exists(*configuration.output) &&
             resolved(fs::path(*configuration.output) / fs::path(path).filename()) == resolved(path);
    }
  }  // namespace

  void require_own_file(std::string_view what, std::string const& path, std::vector<std::string> taken,
                        Configuration const& configuration) {
    if (path.empty() || fs::is_directory(path)) throw ConfigError("the {} needs a file, not '{}'", what, path);
    auto const is_writable = [](fs::path const& entry) { return ::access(entry.c_str(), W_OK) == 0; };
    if (!is_in_new_output_folder(path, configuration) &&
        ((fs::exists(path) && !is_writable(path)) ||
         (!is_stream(path) && !is_writable(resolved(path).parent_path())))) {
      throw ConfigError("cannot write the {} '{}': {}", what, path, std::strerror(errno));
    }
    if (fs::is_other(path)) return;
    if (configuration.file) taken.push_back(*configuration.file);
    if (configuration.output) taken.push_back(*configuration.output);
    for (auto const* const files : {&configuration.inputs, &configuration.included_files}) {
      taken.insert(taken.end(), files->begin(), files->end());
    }
    for (auto const& file : taken) {
      if (std::error_code missing; resolved(file) == resolved(path) || fs::equivalent(file, path, missing)) {
        throw ConfigError("the {} would replace '{}'; give it another name", what, file);
      }
    }
  }

  void require_outside(std::vector<std::string> const& files, std::vector<std::string> const& outputs) {
    // With a slash at its end, a folder has one spelling.
    std::set<fs::path> folders;
    for (auto const& output : outputs) folders.insert(resolved(output) / "");
    for (auto const& file : files) {
      for (auto above = (resolved(file) / "").parent_path(); above.has_relative_path();) {
        above = above.parent_path();
        if (!folders.contains(above / "")) continue;
        throw ConfigError("'{}' lies within the output '{}', which is replaced whole; put it elsewhere", file,
                          above.string());
      }
    }
  }
}  // namespace sluice::detail
