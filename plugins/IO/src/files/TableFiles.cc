#include "plugins/IO/src/files/TableFiles.h"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "HeterogeneousCore/Utilities/interface/Bridge.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/columnar/ImpliedColumns.h"
#include "plugins/IO/src/files/Dataset.h"
#include "plugins/IO/src/files/Text.h"

namespace sluice::io {
  namespace {
    namespace fs = std::filesystem;

    template <class Action>
    auto naming(std::string const& path, Action action) {
      try {
        return action();
      } catch (ConfigError const& error) {
        throw ConfigError("{}: {}", path, error.what());
      } catch (std::exception const& error) {
        throw Error("{}: cannot read: {}", path, error.what());
      }
    }

    class NamedFile final : public ColumnarFile {
     public:
      NamedFile(std::string path, std::unique_ptr<ColumnarFile> file)
          : ColumnarFile(*file), path_(std::move(path)), file_(std::move(file)) {}

      std::size_t rows_in(std::size_t chunk) const override {
        return naming(path_, [&] { return file_->rows_in(chunk); });
      }

      Chunk read(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        for (auto const place : wanted) {
          if (auto const& column = columns[place]; !column.unreadable.empty()) {
            throw Error("{}: column {} holds {}, which can only be carried into Parquet, Arrow or ROOT", path_,
                        excerpt(column.name), column.unreadable);
          }
        }
        return naming(path_, [&] { return file_->read(chunk, wanted); });
      }

      std::vector<StoredArray> carry(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        return naming(path_, [&] { return file_->carry(chunk, wanted); });
      }

      std::vector<FilePlace> places_of(std::size_t chunk, std::span<std::size_t const> wanted) const override {
        return naming(path_, [&] { return file_->places_of(chunk, wanted); });
      }

      std::optional<Repeats> read_repeats(std::size_t chunk, std::size_t column) const override {
        return naming(path_, [&] { return file_->read_repeats(chunk, column); });
      }

     private:
      std::string path_;
      std::unique_ptr<ColumnarFile> file_;
    };

    void sort_naturally(std::vector<std::string>& names) {
      std::ranges::sort(names, [](auto const& a, auto const& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; });
    }

    std::vector<std::string> matches_of(std::string const& pattern) {
      glob_t found{};
      std::vector<std::string> paths;
      if (::glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
        paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
      }
      ::globfree(&found);
      sort_naturally(paths);
      return paths;
    }
  }  // namespace

  Extension const* extension_of(std::string_view path) {
    auto const name = lower_case(path);
    auto const found = std::ranges::find_if(extensions, [&](auto const& known) { return name.ends_with(known.text); });
    return found == extensions.end() ? nullptr : &*found;
  }

  bool is_columnar(std::string_view path) {
    auto const* const extension = extension_of(path);
    return extension && extension->format != Format::csv;
  }

  bool has_partial_name(std::string const& path) {
    auto const* const extension = extension_of(path);
    return extension && std::string_view(path).substr(0, path.size() - extension->text.size()).ends_with(".partial");
  }

  ArrowBridge const& arrow_bridge() {
    static auto const* const bridge = static_cast<ArrowBridge const*>(
        load_bridge("Arrow", "install pyarrow, or conda-forge's libparquet, and build Sluice again"));
    return *bridge;
  }

  std::unique_ptr<ColumnarFile> open_columnar(std::string const& path, std::string const& tree,
                                              std::set<std::string> const& text_keys) {
    if (InputFile const opens(path); is_pipe(path)) {
      throw Error("{}: only CSV can be read from a pipe", path);
    }
    bool const is_root = extension_of(path)->format == Format::root;
    return std::make_unique<NamedFile>(path, naming(path, [&] {
                                         if (fs::is_empty(path)) throw Error("the file is empty");
                                         return with_implied_columns(
                                             is_root ? arrow_bridge().open_root(path, tree) : arrow_bridge().open(path),
                                             path, text_keys);
                                       }));
  }

  std::unique_ptr<ColumnarFile> open_chunk(std::string const& name, ArrowArrayStream& stream, bool copies) {
    auto const open = [&] { return with_implied_columns(arrow_bridge().open_in_memory(stream, copies), {}, {}); };
    return std::make_unique<NamedFile>(name, naming(name, open));
  }

  std::vector<std::string> tables_in(fs::path const& folder) {
    std::vector<std::string> names;
    std::error_code failure;
    for (auto const& entry : fs::directory_iterator(folder, failure)) {
      auto name = entry.path().filename().string();
      bool const is_hidden = name.starts_with('.') || name.starts_with('_');
      if (is_hidden) continue;
      if (entry.is_directory()) {
        // A link could lead in a circle, and what a job is still writing is no input.
        if (entry.is_symlink() || name.find(".partial") != std::string::npos || name.ends_with(".zarr")) continue;
        for (auto const& inside : tables_in(entry)) names.push_back(fs::path(name) / inside);
      } else if (extension_of(name) && !has_partial_name(name)) {
        names.push_back(std::move(name));
      }
    }
    if (failure) throw Error("{}: cannot list its files: {}", folder.string(), failure.message());
    sort_naturally(names);
    return names;
  }

  InputFiles expand_inputs(std::vector<fs::path> const& inputs) {
    InputFiles files;
    std::error_code missing;
    for (auto const& input : inputs) {
      std::vector paths{input.string()};
      if (paths.front().find_first_of("*?[") != std::string::npos && !fs::exists(input, missing)) {
        paths = matches_of(input);
        if (paths.empty()) throw Error("{}: no file matches", input.string());
      }
      for (fs::path const path : paths) {
        if (path == "-" || !fs::is_directory(path, missing)) {
          files.paths.push_back(path);
          files.is_in_dataset.push_back(path != input);
          continue;
        }
        auto const names = tables_in(path);
        if (names.empty()) throw Error("{}: the folder has no CSV, Parquet, Arrow or ROOT file", path.string());
        require_all_parts(path, names);
        for (auto const& name : names) files.paths.push_back(path / name);
        files.is_in_dataset.resize(files.paths.size(), true);
      }
    }
    return files;
  }
}  // namespace sluice::io
