#include "plugins/IO/src/files/TableOutput.h"

#include <algorithm>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/columnar/FlatRows.h"
#include "plugins/IO/src/csv/CsvFormat.h"
#include "plugins/IO/src/files/FileRecord.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  Format TableOutput::format_of(std::string const& path) {
    if (auto const* const extension = extension_of(path); extension && extension->is_written) return extension->format;
    if (is_stream(path)) return Format::csv;
    throw ConfigError(
        "cannot tell the format of the output '{}' from its extension; end it in .csv, .csv.gz, .parquet, .arrow or "
        ".root",
        path);
  }

  TableOutput::TableOutput(std::string const& path, std::vector<std::string> inputs, std::string provenance,
                           RootOptions root)
      : path_(path),
        inputs_(std::move(inputs)),
        record_(std::move(provenance)),
        root_(std::move(root)),
        format_(format_of(path)),
        file_(path) {
    for (auto const& input : inputs_) require_not_input(path, input);
    if (format_ == Format::root) {
      arrow_bridge().require_uproot();
      if (file_.target().empty()) throw ConfigError("a ROOT file cannot be written to the stream '{}'", path);
    } else if (format_ != Format::csv) {
      arrow_bridge();
    } else {
      if (lower_case(path).ends_with(".csv.gz")) gzip_.emplace([this](std::string_view bytes) { put(bytes); });
      // CSV has no room for the record, and a thousand writers should not each hold a copy.
      if (!is_shard_record(record_)) std::string().swap(record_);
      if (!file_.target().empty()) require_room_for_shard_record(path, record_);
    }
  }

  template <class Action>
  void TableOutput::encode(Action action) {
    try {
      action();
    } catch (std::exception const& error) {
      if (std::string_view(error.what()).starts_with(path_)) throw;
      throw Error("{}: cannot write: {}", path_, error.what());
    }
  }

  void TableOutput::start(TableShape const& shape) {
    has_started_ = true;
    if (format_ != Format::csv) {
      auto const sink = [this](std::string_view bytes) { put(bytes); };
      return encode(
          [&] { encoder_ = arrow_bridge().write(shape, {format_, sink, file_.descriptor(), record_, root_}); });
    }
    auto const& columns = shape.columns;
    std::string header;
    for (auto const& column : columns) {
      append_text(header, column.name);
      header += &column == &columns.back() ? '\n' : ',';
    }
    write_lines(header);
  }

  void TableOutput::write(Chunk const& chunk) {
    if (chunk.rows == 0) return;
    std::string bytes;
    if (encoder_) {
      std::vector<StoredArray> arrays;
      arrays.reserve(chunk.columns.size());
      for (auto const& cells : chunk.columns) arrays.push_back(arrow_bridge().array_of(cells, chunk.rows, ""));
      arrow_bridge().pack(arrays, bytes);
    } else {
      append_events(bytes, chunk, false);
    }
    take(bytes);
  }

  void TableOutput::take(std::string& bytes) {
    encoder_ ? encode([&] { encoder_->take(bytes); }) : write_lines(bytes);
  }

  void TableOutput::write_lines(std::string_view lines) { gzip_ ? gzip_->add(lines) : put(lines); }

  void TableOutput::put(std::string_view bytes) {
    file_.write(bytes);
    size_ += bytes.size();
  }

  void TableOutput::finish() {
    if (gzip_) gzip_->finish();
    if (encoder_) encode([&] { encoder_->finish(record_); });
  }

  void TableOutput::stage(Publication& publication) {
    finish();
    file_.stage(publication);
    if (format_ == Format::csv && !file_.target().empty()) stage_shard_record(path_, record_, size_, publication);
  }

  std::optional<std::string> TableOutput::publish_partial() {
    record_ = marked_as_partial(record_);
    finish();
    if (file_.target().empty()) return std::nullopt;
    // Beside the file that a link leads to, since the bytes are already on that file system.
    std::filesystem::path const named = path_;
    auto partial = is_symlink(named) ? (file_.target().parent_path() / named.filename()).string() : path_;
    do {
      partial.insert(partial.size() - extension_of(path_)->text.size(), ".partial");
    } while (std::ranges::any_of(inputs_, [&](auto const& input) { return is_same_file(partial, input); }));
    Publication publication;
    file_.stage_as(publication, partial);
    publication.commit();
    return partial;
  }
}  // namespace sluice::io
