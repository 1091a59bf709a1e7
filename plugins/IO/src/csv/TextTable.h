#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  /// A CSV file of which no column is known, in blocks that have a column of text for each field.
  class TextTable {
   public:
    /// Reads the first block. Throws if the file has no header, or a name twice.
    TextTable(std::string const& path, LayoutRules rules);
    TextTable(TextTable const&) = delete;
    TextTable& operator=(TextTable const&) = delete;

    Layout const& layout() const { return *layout_; }

    /// One for each field, and empty for one without a name. pandas' index has the name that it is kept under.
    std::vector<std::string> const& names() const { return names_; }

    /// Whether the first field is pandas' index.
    bool has_index() const { return layout_->names.front().empty(); }

    /// Whether that has only the numbers of its rows in the first block.
    bool starts_with_plain_index() const { return starts_with_plain_index_; }

    /// Gives the next block when it is called, on any thread. Empty after the last.
    std::function<std::shared_ptr<Block const>()> next();

    /// For each block in order, after its rows: throws if the file is faulty there.
    void leave(Block const& block);

    /// In the file, of a row of the first block that has not been left.
    std::uint64_t line_of(Block const& block, std::size_t row) const;

    static std::span<std::string_view const> cells(Block const& block, std::size_t field);

   private:
    std::string name_;
    CutRules rules_;
    std::unique_ptr<FileCutter> cutter_;  ///< Null after the last block.
    std::shared_ptr<Block const> first_;
    std::shared_ptr<Layout const> layout_;
    std::vector<std::string> names_;
    bool starts_with_plain_index_ = false;
    std::uint64_t line_ = 0;
  };
}  // namespace sluice::io
