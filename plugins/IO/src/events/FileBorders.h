#pragma once

#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  /// Decides whether an event goes on from one file into the next, as it does where a library has cut a table by size.
  class FileBorders {
   public:
    /// `files` are all the job's, whole. `spans` is what the configuration says. The rules must outlive it.
    FileBorders(std::vector<FileSlice> files, CutRules const& rules, std::optional<bool> spans)
        : files_(std::move(files)), rules_(&rules), spans_(spans) {}

    std::vector<FileSlice> const& files() const { return files_; }

    /// Whether an event could go on into the file after that one.
    bool may_span(std::size_t input) const;

    /// Whether it does, given that `input` starts with its key. Throws if that cannot be told.
    bool goes_on(std::size_t input, EventKey const& key, bool has_begun_its_file) const;

    /// The same for a shard, which has not read the files before.
    bool was_begun_before(std::size_t input, EventKey const& key) const;

    /// Reads the whole file.
    bool ends_with(std::size_t input, EventKey const& key) const { return ending_of(input).key == key; }

   private:
    struct Ending {
      std::optional<EventKey> key;
      bool has_other_events = false;
    };

    Ending ending_of(std::size_t input) const;

    std::vector<FileSlice> files_;
    CutRules const* rules_;
    std::optional<bool> spans_;
  };
}  // namespace sluice::io
