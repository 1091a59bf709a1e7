#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"

namespace sluice::cli {
  enum ExitStatus { done = 0, job_failed = 1, wrong_usage = 2, was_interrupted = 130 };

  struct JobOptions {
    std::string configuration;
    std::vector<std::string> inputs;
    std::optional<std::string> output;
    std::vector<std::string> assignments;
    std::map<std::string, std::string> job_flags;  ///< By their key in [job].
    std::optional<std::string> report;
    std::optional<std::string> trace;
    bool quiet = false;
    bool resumes = false;
    bool converts = false;  ///< There is no configuration: the names of the input and the output tell the modules.
  };

  /// The file, with what the command line sets.
  detail::Configuration load_configuration(JobOptions const& options);

  ExitStatus run(JobOptions const& options);
  ExitStatus verify(JobOptions const& options);
  /// Writes a plugin project into a new folder.
  void new_project(std::string const& folder);
  void check(JobOptions const& options);
  ExitStatus compare(std::string const& left, std::string const& right);
  void inspect(std::string const& path);
  void merge(std::vector<std::string> const& parts, std::string const& output);
  void graph(JobOptions const& options);
  void cache(bool clears);
  void list_modules();
  void describe_module(std::string const& type);
  void list_devices();
}  // namespace sluice::cli
