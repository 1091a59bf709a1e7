#include "plugins/IO/src/CsvOutput.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/CsvFormat.h"
#include "plugins/IO/src/Text.h"

namespace sluice::io {
  namespace {
    bool is_compressed(std::string const& path) { return lower_case(path).ends_with(".csv.gz"); }
  }  // namespace

  void CsvOutput::check_extension(std::string const& path) {
    if (!lower_case(path).ends_with(".csv") && !is_compressed(path) && !is_stream(path)) {
      throw ConfigError("cannot tell the format of the output '{}' from its extension; end it in .csv or .csv.gz",
                        path);
    }
  }

  CsvOutput::CsvOutput(std::string const& path, std::span<std::string const> inputs) : path_(path), file_(path) {
    for (auto const& input : inputs) {
      if (is_same_file(path, input)) throw ConfigError("the output is also the input '{}'; choose another", input);
    }
    if (is_compressed(path)) gzip_.emplace();
  }

  void CsvOutput::write_header(std::span<std::string const> column_names) {
    std::string header;
    for (auto const& name : column_names) {
      append_text(header, name);
      header += &name == &column_names.back() ? '\n' : ',';
    }
    write(header);
  }

  void CsvOutput::write(std::string_view rows) { gzip_ ? file_.write(gzip_->add(rows)) : file_.write(rows); }

  void CsvOutput::finish() {
    if (gzip_) file_.write(gzip_->finish());
  }

  void CsvOutput::publish() {
    finish();
    file_.publish();
  }

  std::optional<std::string> CsvOutput::publish_partial(std::span<std::string const> inputs) {
    if (file_.target().empty()) {
      publish();
      return std::nullopt;
    }
    // Beside the file that a link leads to, since the bytes are already on that file system.
    auto partial = (file_.target().parent_path() / std::filesystem::path(path_).filename()).string();
    do {
      partial.insert(lower_case(partial).rfind(".csv"), ".partial");
    } while (std::ranges::any_of(inputs, [&](auto const& input) { return is_same_file(partial, input); }));
    finish();
    file_.publish_as(partial);
    return partial;
  }
}  // namespace sluice::io
