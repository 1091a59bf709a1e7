#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "plugins/IO/src/columnar/ArrowBridge.h"

// The formats of tables, by the names of their files.

namespace sluice::io {
  struct Extension {
    std::string_view text;
    Format format;
    bool is_written = true;
  };

  inline constexpr auto extensions = std::to_array<Extension>({{".csv", Format::csv},
                                                               {".csv.gz", Format::csv},
                                                               {".tsv", Format::csv, false},
                                                               {".tsv.gz", Format::csv, false},
                                                               {".parquet", Format::parquet},
                                                               {".pq", Format::parquet},
                                                               {".arrow", Format::arrow},
                                                               {".feather", Format::arrow},
                                                               {".ipc", Format::arrow},
                                                               {".arrows", Format::arrow, false},
                                                               {".root", Format::root}});

  /// In any letter case; null if it has none of them.
  Extension const* extension_of(std::string_view path);

  /// Any other file is read as CSV.
  bool is_columnar(std::string_view path);

  /// Whether it is named as an interrupted job names its output.
  bool has_partial_name(std::string const& path);

  /// Its errors, and those of its functions, name the file.
  std::unique_ptr<ColumnarFile> open_columnar(std::string const& path, std::string const& tree = {},
                                              std::set<std::string> const& text_keys = {});

  /// The same for a table in memory, which has no path but a `name`.
  std::unique_ptr<ColumnarFile> open_chunk(std::string const& name, ArrowArrayStream& stream, bool copies);

  /// The tables in a folder and all below it, without hidden and partial ones, in the order of their names: a2 comes
  /// before a10.
  std::vector<std::string> tables_in(std::filesystem::path const& folder);

  struct InputFiles {
    std::vector<std::string> paths;
    std::vector<bool> is_in_dataset;  ///< Whether each was found in a folder, or by a pattern.
  };

  /// Puts files in the place of each folder and pattern. Throws if one has none, or lacks a part of Sluice's.
  InputFiles expand_inputs(std::vector<std::filesystem::path> const& inputs);
}  // namespace sluice::io
