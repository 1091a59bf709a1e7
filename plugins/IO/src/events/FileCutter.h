#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Shard.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/events/Block.h"
#include "plugins/IO/src/events/CutRules.h"

namespace sluice::io {
  /// A shard's share of one file. Each end moves on to where an event starts, just as it does for the neighbour.
  struct FileSlice {
    std::string path;
    std::size_t input = 0;  ///< Its place among the job's files.
    // Bytes.
    std::uint64_t begin = 0;
    std::uint64_t end = 1;
    std::uint64_t size = 1;
    bool is_in_dataset = false;  ///< It was found in a folder, or by a pattern.

    bool is_whole() const { return begin == 0 && end == size; }

    /// Whether it gets a file that cannot be cut.
    bool has_middle() const { return begin <= size / 2 && size / 2 < end; }
  };

  /// Deals the bytes of all files out evenly.
  std::vector<FileSlice> slices_of(std::vector<std::string> const& paths, Shard shard);

  /// The serial part of reading a file.
  class FileCutter {
   public:
    struct Stretch {
      /// Any thread may call it, once, even after the cutter is gone.
      std::function<std::shared_ptr<Block const>()> parse;
      bool last = false;
      std::size_t weight = 1;  ///< How many usual blocks it counts for, in what is read ahead.
    };

    virtual ~FileCutter() = default;

    /// Nothing while a pipe is quiet. Not to be called after the last.
    virtual std::optional<Stretch> next() = 0;

    /// For a quiet pipe: whether it has spoken by `deadline`.
    virtual bool wait(Deadline /*deadline*/) const { return true; }
  };

  /// Ends a file, with an error if one is given.
  FileCutter::Stretch last_stretch(std::exception_ptr error = nullptr);

  // The rules must outlive the stretches.

  /// `opened` is null, or the file.
  std::unique_ptr<FileCutter> cut_csv(FileSlice const& slice, CutRules const& rules, std::shared_ptr<InputFile> opened);
  /// A file of any format.
  std::unique_ptr<FileCutter> cut_file(FileSlice const& slice, CutRules const& rules,
                                       std::shared_ptr<InputFile> opened = nullptr);
  std::unique_ptr<FileCutter> cut_columnar(FileSlice const& slice, CutRules const& rules);
  std::unique_ptr<FileCutter> cut_chunks(CutRules const& rules);

  [[noreturn]] void throw_csv_has_no_collections(std::string const& path);
}  // namespace sluice::io
