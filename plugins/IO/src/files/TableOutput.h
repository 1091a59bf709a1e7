#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/OutputFile.h"
#include "plugins/IO/src/files/GzipEncoder.h"
#include "plugins/IO/src/files/TableFiles.h"

namespace sluice::io {
  inline constexpr std::string_view output_path_help =
      "A file that ends in .csv, .csv.gz, .parquet, .arrow or .root; '-' is standard output";

  /// A table being written, in the format that its name says.
  class TableOutput {
   public:
    /// A stream without an extension is CSV. Throws a `ConfigError` for a file without one.
    static Format format_of(std::string const& path);

    /// Throws a `ConfigError` if `path` is one of `inputs`, or the format's library is missing.
    explicit TableOutput(std::string const& path, std::vector<std::string> inputs = {}, std::string provenance = {},
                         RootOptions root = {});

    Format format() const { return format_; }
    bool has_started() const { return has_started_; }

    /// Before any rows.
    void start(TableShape const& shape);

    /// Single values, in the types that the columns have.
    void write(Chunk const& chunk);

    /// Lines of CSV, or for another format what the `ArrowBridge` has packed. It may keep the string.
    void take(std::string& bytes);

    /// For CSV only: lines as they are to stand.
    void write_lines(std::string_view lines);

    /// What is to be stored in place of the provenance.
    void set_record(std::string record) { record_ = std::move(record); }

    /// Ends the file, which appears when the publication is committed.
    void stage(Publication& publication);

    /// Ends the file as NAME.partial.EXT, but never in the place of an input. Returns its path; a stream has none.
    std::optional<std::string> publish_partial();

   private:
    void finish();
    void put(std::string_view bytes);
    template <class Action>
    void encode(Action action);

    std::string path_;
    std::vector<std::string> inputs_;
    std::string record_;
    RootOptions root_;
    Format format_;
    OutputFile file_;
    std::uint64_t size_ = 0;
    bool has_started_ = false;
    // Last, since their threads write until they end.
    std::optional<GzipEncoder> gzip_;
    std::unique_ptr<ColumnarEncoder> encoder_;
  };
}  // namespace sluice::io
