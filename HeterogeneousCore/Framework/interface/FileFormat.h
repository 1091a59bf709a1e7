#pragma once

#include <string_view>

#include "HeterogeneousCore/Framework/interface/detail/Configuration.h"

namespace sluice {
  /// The types of module that `sluice convert` takes for files of one kind. Each is a literal.
  struct FileFormat {
    std::string_view extension;  ///< In lower case, like ".svs".
    std::string_view reader;
    std::string_view writer;                ///< Empty if there is none.
    std::string_view writer_key = "input";  ///< Under which it names what it writes.
  };

  /// For a plugin's static initialiser.
  SLUICE_API void register_file_format(FileFormat const& format) noexcept;
}  // namespace sluice

namespace sluice::detail {

  /// The job that turns one file into another; its writer is named "output". Throws `ConfigError`.
  SLUICE_API Configuration conversion_job(std::string const& from, std::string const& to);
}  // namespace sluice::detail
