#pragma once

#include <cstdint>
#include <filesystem>

#include "HeterogeneousCore/Utilities/interface/Export.h"

/// What was compiled at run time, kept in memory and in a folder.
namespace sluice::jit_cache {
  struct Status {
    std::filesystem::path folder;  ///< Empty if the environment names none.
    std::uint64_t programs = 0;    ///< In the folder.
    std::uint64_t bytes = 0;
    std::uint64_t limit_bytes = 0;

    // Since the process began:
    std::uint64_t compiled = 0;
    std::uint64_t cached = 0;  ///< Found in memory or on disk.
  };

  SLUICE_API Status status();

  /// Kernels that are in use keep working, and other files in the folder stay.
  SLUICE_API void clear();
}  // namespace sluice::jit_cache
