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
    std::vector<std::string> keys;   ///< Those of them that stand for `run` and `event`.
    Schema stored = {};              ///< Their types, if the format has any.
  };

  /// Reads the top of a file, and rewinds it. A name that the reader would take for one of `wanted` is spelled as that.
  /// None if the top is faulty: reading the file will say how.
  std::optional<FileHeader> survey_header(InputFile& file, std::vector<std::string> const& wanted,
                                          LayoutRules const& rules);

  /// Those of `wanted` that start with a whole number of more digits than float64 has. The file must be no pipe.
  std::vector<std::string> columns_of_long_numbers(std::string const& path, std::vector<std::string> const& wanted,
                                                   LayoutRules const& rules);

  /// For one or more CSV files of which no column is known; none may be a pipe. With `finds_types` it reads all rows of
  /// all, and otherwise only the top of the first. Throws if a file is faulty, or has other columns than the first.
  FileHeader survey_by_shape(std::vector<std::string> const& paths, LayoutRules const& rules, bool finds_types);
}  // namespace sluice::io
