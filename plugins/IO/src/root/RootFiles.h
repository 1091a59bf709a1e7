#pragma once

#include "plugins/IO/src/arrow/ArrayFile.h"

namespace sluice::io {
  /// Without a `tree`, takes the file's only TTree or RNTuple, or the one named Events.
  std::unique_ptr<ArrayFile> open_root(std::string const& path, std::string const& tree);

  /// The names of all TTrees and RNTuples in a file.
  std::vector<std::string> root_trees(std::string const& path);

  /// `file` is empty, open for reading and writing, and outlives the encoder. `root_class` is TTree or RNTuple.
  std::unique_ptr<GroupEncoder> write_root(std::shared_ptr<arrow::Schema> const& schema, int file,
                                           std::string const& tree, std::string const& root_class);

  /// As the `ArrowBridge` has it.
  void write_histograms(int file, std::string const& tables, std::string const& record);

  /// Throws a `ConfigError` that says what to install, unless the Python package has named its interpreter.
  void require_uproot();
}  // namespace sluice::io
