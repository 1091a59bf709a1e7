#pragma once

#include "HeterogeneousCore/Cli/src/Commands.h"

namespace sluice::cli {
  /// Throws `ConfigError` if the report or the trace could not be written, or would replace one of the job's own files.
  void check_side_files(JobOptions const& options, detail::Configuration const& configuration);
}  // namespace sluice::cli
