#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "HeterogeneousCore/Utilities/interface/FileStamp.h"
#include "plugins/IO/src/csv/BlockCutter.h"
#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  /// Deals out a regular file of plain text as ranges of bytes, which the threads that parse them also read.
  ///
  /// A range has the records that start in it. Only the text before it can tell whether its first line lies inside a
  /// quoted cell, so a thread assumes that it does not, checks that after parsing, and parses again if it was wrong.
  /// Ranges may be parsed in any order, and none waits for another.
  class FileRanges : public std::enable_shared_from_this<FileRanges> {
   public:
    /// A record starts at `begin`, after a line end. Reading throws if the file no longer has that stamp.
    FileRanges(std::string path, FileStamp stamp, std::uint64_t begin, std::uint64_t end,
               std::shared_ptr<Layout const> layout, CutRules const& rules);

    /// Not to be called after the last.
    FileCutter::Stretch next();

   private:
    struct Extent {
      std::uint64_t begin = 0;
      std::uint64_t end = 0;
    };

    struct Range {
      Extent bytes;
      std::optional<Extent> assumed = {};       ///< Its records, if its first line starts one.
      std::optional<std::uint64_t> start = {};  ///< Of its first record, or of a later one if it has none.
    };

    struct Records {
      TextBlock block;
      Extent extent;
    };

    std::shared_ptr<Block const> parse(Range& range);
    std::uint64_t find_start(Range const& range);
    Records read_records(Extent bytes, bool starts_at_record) const;
    void read(char* into, Extent bytes) const;

    std::string path_;
    FileDescriptor file_;
    FileStamp stamp_;
    Extent whole_;
    std::shared_ptr<Layout const> layout_;
    CutRules const* rules_;

    std::mutex mutex_;
    std::uint64_t dealt_;
    std::deque<std::shared_ptr<Range>> unsettled_;  ///< Those whose start is not known, in order.
    std::uint64_t settled_;                         ///< Where the records of the ranges before them end.
  };
}  // namespace sluice::io
