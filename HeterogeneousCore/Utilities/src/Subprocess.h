#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sluice::detail {
  struct Finished {
    int status;          ///< As `waitpid` gives it.
    std::string output;  ///< The start of what it wrote to both streams.
  };

  /// Runs a program from the PATH, without a shell. Each item of `environment` is "NAME=value", or "NAME" to unset it.
  /// None if it cannot be started, and then `errno` says why.
  std::optional<Finished> run_subprocess(std::vector<std::string> const& command,
                                         std::vector<std::string> const& environment);
}  // namespace sluice::detail
