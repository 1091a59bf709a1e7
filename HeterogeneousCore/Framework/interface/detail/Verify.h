#pragma once

#include <functional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"
#include "HeterogeneousCore/Launch/interface/Finding.h"

namespace sluice::detail {
  struct Verification {
    std::vector<Finding> findings;  ///< By module as they run, and then by their earliest event.
    std::uint64_t events = 0;
    std::vector<std::string> ways;   ///< In which the job was run.
    std::vector<std::string> notes;  ///< About what could not be checked.
  };

  /// Runs a job with watched kernels, and then in other ways, whose products it compares. Writers are left out.
  /// `run` runs the job once, with the configuration that it is given. Throws what a job would, if it has found
  /// nothing.
  SLUICE_API Verification verify(Configuration const& configuration,
                                 std::function<void(Configuration const&)> const& run);
}  // namespace sluice::detail
