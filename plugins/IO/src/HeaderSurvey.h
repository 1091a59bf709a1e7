#pragma once

#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/InputFile.h"

namespace sluice::io {
  struct FileHeader {
    bool is_there;
    std::vector<std::string> names;  ///< Without those that are empty.
    std::vector<std::string> keys;   ///< Those of them that stand for `run` and `event`.
  };

  /// Reads the top of a file, and rewinds it. A name that the reader would take for one of `wanted` is spelled as that.
  /// None if the top is faulty: reading the file will say how.
  std::optional<FileHeader> survey_header(detail::InputFile& file, std::vector<std::string> const& wanted);
}  // namespace sluice::io
