#pragma once

#include <string>

#include "HeterogeneousCore/Framework/interface/Job.h"

namespace sluice::cli {
  double events_per_second(detail::Report const& report);

  /// Throws `ConfigError` if the report could not be written there, or would replace one of the job's own files.
  void check_report_path(std::string const& path, detail::Configuration const& configuration,
                         std::string const& configuration_path);

  void write_report(std::string const& path, detail::Report const& report);
}  // namespace sluice::cli
