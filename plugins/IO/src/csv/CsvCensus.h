#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/events/Layout.h"

namespace sluice::io {
  struct CsvCensus {
    /// Those of the first file. Each is int64, uint64 or float64 if that loses nothing of any cell, and else text.
    Schema columns;
    std::uint64_t rows = 0;
    std::optional<std::uint64_t> events;  ///< If the files have `event` or `run`.
  };

  /// Reads all rows of one or more files, in parallel. Throws at the earliest fault, and if their columns differ.
  CsvCensus take_census(std::vector<std::string> const& paths, LayoutRules const& rules = {});
}  // namespace sluice::io
