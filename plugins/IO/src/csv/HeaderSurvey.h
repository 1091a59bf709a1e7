#pragma once

#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/events/Layout.h"

namespace sluice::io {
  struct FileHeader {
    bool is_there;
    std::vector<std::string> names;  ///< Without those that are empty.
    std::vector<std::string> keys;   ///< Those of them that stand for `run` and `event`, or are auxiliary.
    Schema stored = {};              ///< Their types, if the format has any.
  };

  /// Reads the top of a file, and rewinds it. A name that the reader would take for one of `wanted` is spelled as that.
  /// None if the top is faulty: reading the file will say how.
  std::optional<FileHeader> survey_header(InputFile& file, std::vector<std::string> const& wanted,
                                          Renames const& renames);

  /// For a CSV file of which no column is known. With `finds_types` it reads all rows. Throws if the file is faulty.
  FileHeader survey_by_shape(std::string const& path, Renames const& renames, bool finds_types);
}  // namespace sluice::io
