#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "HeterogeneousCore/Utilities/interface/InputFile.h"
#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  /// Reads and parses a bounded number of blocks ahead of the caller, on the idle threads of the caller's TBB arena.
  /// The caller does any work that no other thread has started, so it never waits for a thread to turn up; and only
  /// the caller waits for a pipe.
  class ReadAhead {
   public:
    /// `first_file` is null, or the job's first file, already open.
    ReadAhead(std::vector<FileSlice> slices, CutRules rules, std::shared_ptr<InputFile> first_file);
    ReadAhead(ReadAhead const&) = delete;
    ReadAhead(ReadAhead&&) = delete;
    ReadAhead& operator=(ReadAhead const&) = delete;
    ReadAhead& operator=(ReadAhead&&) = delete;
    ~ReadAhead();

    /// The next block of the files, in order; each file has at least one. Null if a pipe is quiet at `deadline`.
    /// Not to be called after the last block of the last file.
    std::shared_ptr<Block const> next(Deadline deadline);

   private:
    class State;
    std::shared_ptr<State> state_;  ///< Shared with tasks, which may start after the reading is over.
  };
}  // namespace sluice::io
