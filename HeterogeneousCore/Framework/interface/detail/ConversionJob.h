#pragma once

#include <string>

#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"
#include "HeterogeneousCore/Table/interface/FileFormat.h"

namespace sluice::detail {
  /// The job that turns one file into another; its writer is named "output". Throws `ConfigError`.
  SLUICE_API Configuration conversion_job(std::string const& from, std::string const& to);

  /// The type of source that reads those inputs in place of `type`: another one, if they were converted from a folder
  /// of that type's.
  std::string source_type_for(std::string const& type, std::vector<std::string> const& inputs);
}  // namespace sluice::detail
