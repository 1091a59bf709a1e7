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

    /// Throws a ConfigError if `path` is one of the job's `inputs`.
    explicit CsvOutput(std::string const& path, std::span<std::string const> inputs = {});

    void write_header(std::span<std::string const> column_names);
    void write(std::string_view rows);

    /// Without this or `publish_partial` the file never appears.
    void publish();

    /// Ends the file as NAME.partial.EXT, but never in the place of one of `inputs`. Returns its path; a stream has
    /// none.
    std::optional<std::string> publish_partial(std::span<std::string const> inputs);

   private:
    void finish();

    std::string path_;
    OutputFile file_;
    std::optional<GzipEncoder> gzip_;
  };
}  // namespace sluice::io
