#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "plugins/IO/src/GzipEncoder.h"
#include "plugins/IO/src/OutputFile.h"

namespace sluice::io {
  /// A CSV file being written, compressed if its name says so.
  class CsvOutput {
   public:
    /// Throws a ConfigError unless `path` is a stream or ends in .csv or .csv.gz.
    static void check_extension(std::string const& path);

    CsvOutput(std::string const& path, std::span<std::string const> column_names);

    void write(std::string_view rows);

    /// Without this the file never appears.
    void publish();

   private:
    OutputFile file_;
    std::optional<GzipEncoder> gzip_;
    std::string header_;  ///< Held back until the first rows, so that a job that fails at once prints nothing.
  };
}  // namespace sluice::io
