#pragma once

#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"

namespace sluice::detail {
  /// For a file beside a job's outputs, such as its report. Throws `ConfigError` if it could not be written, or would
  /// replace one of `taken` or a file of the configuration.
  SLUICE_API void require_own_file(std::string_view what, std::string const& path, std::vector<std::string> taken,
                                   Configuration const& configuration);

  /// Throws `ConfigError` if one of `files` lies within one of `outputs`, such as a Zarr store, which is replaced
  /// whole.
  SLUICE_API void require_outside(std::vector<std::string> const& files, std::vector<std::string> const& outputs);
}  // namespace sluice::detail
