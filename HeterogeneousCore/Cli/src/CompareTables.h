#pragma once

#include <string>

#include "HeterogeneousCore/Cli/src/Findings.h"
#include "HeterogeneousCore/Table/interface/FileFormat.h"

namespace sluice::cli {
  struct TableFile {
    std::string path;
    FileFormat const* format;
  };

  /// Goes through both files once, side by side. Throws if one cannot be read.
  void compare_tables(TableFile const& left, TableFile const& right, Findings& findings);
}  // namespace sluice::cli
