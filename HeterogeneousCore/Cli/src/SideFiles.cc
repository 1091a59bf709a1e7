#include "HeterogeneousCore/Cli/src/SideFiles.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "HeterogeneousCore/Framework/interface/RunJob.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::cli {
  namespace {
    namespace fs = std::filesystem;

    fs::path resolved(fs::path const& path) {
      std::error_code ignored;
      return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
    }

    /// The job makes its output folder when it starts.
    bool is_in_new_output_folder(std::string const& path, detail::Configuration const& configuration) {
      return configuration.output && !fs::exists(*configuration.output) &&
             resolved(fs::path(*configuration.output) / fs::path(path).filename()) == resolved(path);
    }

    void check_side_file(std::string_view what, std::string const& path, std::vector<std::string> const& own_files,
                         detail::Configuration const& configuration) {
      if (path.empty() || fs::is_directory(path)) throw ConfigError("--{} needs a file, not '{}'", what, path);
      auto const written = fs::exists(path) ? fs::path(path) : resolved(path).parent_path();
      if (!is_in_new_output_folder(path, configuration) && access(written.c_str(), W_OK) != 0) {
        throw ConfigError("cannot write the {} '{}': {}", what, path, std::strerror(errno));
      }
      if (fs::is_other(path)) return;
      for (auto const& file : own_files) {
        if (resolved(file) == resolved(path))
          throw ConfigError("the {} would replace '{}'; give it another name", what, file);
      }
    }
  }  // namespace

  void check_side_files(JobOptions const& options, detail::Configuration const& configuration) {
    if (!options.report && !options.trace) return;
    auto own_files = detail::check_job(configuration).files;
    own_files.push_back(options.configuration);
    if (configuration.output) own_files.push_back(*configuration.output);
    for (auto const* const files : {&configuration.inputs, &configuration.included_files}) {
      own_files.insert(own_files.end(), files->begin(), files->end());
    }
    if (options.report) {
      check_side_file("report", *options.report, own_files, configuration);
      own_files.push_back(*options.report);
    }
    if (options.trace) check_side_file("trace", *options.trace, own_files, configuration);
  }
}  // namespace sluice::cli
