#include "plugins/IO/src/tools/Merge.h"

#include <algorithm>
#include <set>

#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "plugins/IO/src/columnar/ColumnarRows.h"
#include "plugins/IO/src/columnar/FlatRows.h"
#include "plugins/IO/src/csv/CsvRows.h"
#include "plugins/IO/src/files/TextStream.h"
#include "plugins/IO/src/tools/Parts.h"
#include "plugins/IO/src/tools/Sums.h"

namespace sluice::io {
  namespace {
    namespace fs = std::filesystem;

    constexpr std::size_t copy_block_bytes = std::size_t{1} << 20;

    [[noreturn]] void refuse_columns(std::string const& path, std::string const& first) {
      throw Error("{}: its columns are not those of {}", path, first);
    }

    void require_events(bool has_events, Parts const& parts, std::string const& path) {
      if (has_events || !parts.records.empty()) return;
      throw Error("{}: it has no column 'event', so it is no table of events{}", path,
                  is_columnar(path) ? "" : fmt::format("; an accumulator needs its {}", shard_record_path(path)));
    }

    /// The lines of a CSV file as a writer has made it.
    class Lines {
     public:
      explicit Lines(std::string const& path) : file_(path), text_(file_, path) {
        // A name may have a line end between its quotes.
        std::size_t end = 0;
        for (bool quoted = false; end < held_.size() || read_more(); ++end) {
          quoted = quoted != (held_[end] == '"');
          if (!quoted && held_[end] == '\n') break;
          if (end > copy_block_bytes) throw Error("{}: its first line is longer than 1 MiB", path);
        }
        if (end == held_.size()) refuse_as_cut();
        header = held_.substr(0, end + 1);
        held_.erase(0, end + 1);
      }

      bool has_rows() { return !held_.empty() || read_more(); }

      void copy_to(TableOutput& output) {
        char last = '\n';
        for (; has_rows(); held_.clear()) {
          output.write_lines(held_);
          last = held_.back();
        }
        if (last != '\n') refuse_as_cut();
      }

      std::string header;

     private:
      bool read_more() {
        auto const size = held_.size();
        held_.resize(size + copy_block_bytes);
        held_.resize(size + text_.read(std::span(held_).subspan(size)).value_or(0));
        return held_.size() > size;
      }

      [[noreturn]] void refuse_as_cut() const {
        throw Error("{}: it is partial: its last line has no end", file_.name());
      }

      InputFile file_;
      TextStream text_;
      std::string held_;
    };

    // A shard without events cannot know whether the job has runs, so only those with rows must agree in their columns.

    void join_lines(Parts const& parts, TableOutput& output) {
      if (output.format() != Format::csv) {
        throw ConfigError("parts in CSV have no types; merge them into CSV, and convert that");
      }
      std::optional<std::pair<std::string, std::string>> first;
      for (auto const& path : parts.paths) {
        Lines lines(path);
        require_events(lines.header.starts_with("event,") || lines.header.starts_with("run,event,"), parts, path);
        if (!lines.has_rows()) continue;
        if (!first) output.write_lines(first.emplace(path, lines.header).second);
        if (first->second != lines.header) refuse_columns(path, first->first);
        lines.copy_to(output);
      }
      if (!first) output.write_lines(Lines(parts.paths.front()).header);
    }

    /// One part in a columnar format, with the columns that the output gets.
    struct ColumnarPart {
      ColumnarPart(std::string const& part_path, Format written)
          : path(part_path), file(open_columnar(path)), catalog(*file, {}, path), places(shown_columns(catalog)) {
        bool const keeps_fields = file->tree.empty() && (written == Format::parquet || written == Format::arrow);
        if (keeps_fields) places = file->fields;
        for (auto const place : places) {
          auto& column = shape.columns.emplace_back(catalog[place]);
          if (column.is_list && column.counter.empty()) column.counter = catalog.likely_counter(place);
        }
        if (keeps_fields) shape.metadata = file->metadata;
      }

      bool has_columns_of(ColumnarPart const& other) const {
        return std::ranges::equal(shape.columns, other.shape.columns, [](auto const& a, auto const& b) {
          return std::tie(a.name, a.type, a.is_list) == std::tie(b.name, b.type, b.is_list);
        });
      }

      void copy_to(TableOutput& output, TableShape const& written) const {
        std::string bytes;
        for (std::size_t chunk = 0, first_row = 0; chunk < file->chunks; ++chunk, bytes.clear()) {
          if (output.format() == Format::csv) {
            auto const cells = file->read(chunk, places);
            require_same_lengths(cells, catalog, places, path, std::exchange(first_row, first_row + cells.rows));
            append_events(bytes, cells, has_single_values(catalog, places));
          } else {
            auto arrays = file->carry(chunk, places);
            std::ranges::transform(arrays, written.columns, arrays.begin(), arrow_bridge().conform);
            arrow_bridge().pack(arrays, bytes);
          }
          output.take(bytes);
        }
      }

      std::string path;
      std::unique_ptr<ColumnarFile> file;
      Catalog catalog;
      std::vector<std::size_t> places;
      TableShape shape;
    };

    void join_chunks(Parts const& parts, TableOutput& output) {
      std::optional<ColumnarPart> first;
      for (auto const& path : parts.paths) {
        ColumnarPart part(path, output.format());
        require_events(part.catalog.find(std::string(event_column)).has_value(), parts, path);
        if (part.file->chunks == 0) continue;
        if (first && !part.has_columns_of(*first)) refuse_columns(path, first->path);
        if (!first) output.start(part.shape);
        part.copy_to(output, first ? first->shape : part.shape);
        if (!first) first.emplace(std::move(part));
      }
      if (!first) output.start(ColumnarPart(parts.paths.front(), output.format()).shape);
    }

    RootOptions root_options_of(std::string const& path) {
      if (!is_columnar(path) || extension_of(path)->format != Format::root) return {};
      auto const file = open_columnar(path);
      return {file->tree, file->format.ends_with("RNTuple") ? "RNTuple" : "TTree"};
    }

    void stage_merged(Parts const& parts, std::string const& path, Publication& publication) {
      if (!parts.records.empty() && parts.records.front().contains("accumulator")) {
        try {
          return MergedSums(parts.records, parts.whole_record, path, parts.paths).output().stage(publication);
        } catch (Json::exception const&) {
          throw Error("{}: the sums in its record, or in a later part's, are damaged", parts.paths.front());
        }
      }
      auto const columnar = std::ranges::count_if(parts.paths, is_columnar);
      if (columnar != 0 && columnar != std::ssize(parts.paths)) throw ConfigError("some parts are CSV, and some not");
      TableOutput output(path, parts.paths, parts.whole_record, root_options_of(parts.paths.front()));
      columnar == 0 ? join_lines(parts, output) : join_chunks(parts, output);
      output.stage(publication);
    }

    void merge_folders(std::vector<std::string> const& folders, fs::path const& output) {
      std::set<std::string> names;
      for (auto const& folder : folders) std::ranges::copy(tables_in(folder), std::inserter(names, names.end()));
      if (names.empty()) throw Error("{}: the folder has no whole table", folders.front());
      std::vector<Parts> tables;
      for (auto const& name : names) {
        std::vector<std::string> files;
        files.reserve(folders.size());
        for (auto const& folder : folders) files.push_back(fs::path(folder) / name);
        tables.emplace_back(std::move(files));
      }
      Publication publication;
      auto parts = tables.begin();
      for (auto const& name : names) {
        make_folders((output / name).parent_path());
        stage_merged(*parts++, output / name, publication);
      }
      publication.commit();
    }
  }  // namespace

  void merge_parts(std::vector<std::string> const& parts, std::string const& output) {
    auto paths = parts;
    if (paths.size() == 1 && fs::is_directory(paths.front()) && extension_of(output)) {
      paths = expand_inputs({paths.front()}).paths;
    }
    // A pattern such as part* finds the records too.
    std::erase_if(paths, [](std::string const& path) { return path.ends_with(shard_record_extension); });
    // It also finds what a shard left when it was interrupted, before it ran again.
    std::erase_if(paths, [&](std::string path) {
      constexpr std::string_view mark = ".partial";
      return has_partial_name(path) && std::ranges::count(parts, path.erase(path.rfind(mark), mark.size())) > 0;
    });
    if (paths.empty()) throw ConfigError("name the outputs of the shards, not their records");
    if (auto const is_folder = [](auto const& path) { return fs::is_directory(path); };
        std::ranges::any_of(paths, is_folder)) {
      auto const other = std::ranges::find_if_not(paths, is_folder);
      if (other != paths.end()) throw Error("{}: it is no folder, but other parts are", *other);
      return merge_folders(paths, output);
    }
    TableOutput::format_of(output);
    Publication publication;
    stage_merged(Parts(paths), output, publication);
    publication.commit();
  }
}  // namespace sluice::io
