#include "plugins/IO/src/CsvOutput.h"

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

  CsvOutput::CsvOutput(std::string const& path, std::span<std::string const> column_names) : file_(path) {
    if (is_compressed(path)) gzip_.emplace();
    for (auto const& name : column_names) {
      append_text(header_, name);
      header_ += &name == &column_names.back() ? '\n' : ',';
    }
  }

  void CsvOutput::write(std::string_view rows) {
    for (auto const text : {std::string_view(header_), rows}) gzip_ ? file_.write(gzip_->add(text)) : file_.write(text);
    header_.clear();
  }

  void CsvOutput::publish() {
    write({});
    if (gzip_) file_.write(gzip_->finish());
    file_.publish();
  }
}  // namespace sluice::io
