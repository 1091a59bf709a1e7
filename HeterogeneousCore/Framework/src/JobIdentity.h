#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/src/Pipeline.h"

// What tells whether two parts are of one job. Of a path only the last name counts, since inputs are often copied to
// the host that reads them.

namespace sluice::detail {
  std::vector<std::filesystem::path> written_files(Pipeline const& pipeline);

  /// The name and size of each file that a module reads, as they are now.
  std::string input_sizes(Pipeline const& pipeline);

  /// When each of those files, and each module's library, was last changed.
  std::string change_times(Pipeline const& pipeline);

  std::string digest_of(std::string const& text);
}  // namespace sluice::detail
