#include "plugins/IO/src/events/FileBorders.h"

#include <filesystem>

#include "plugins/IO/src/events/ChunkQueue.h"
#include "plugins/IO/src/files/Dataset.h"

namespace sluice::io {
  bool FileBorders::may_span(std::size_t input) const {
    if (rules_->chunks) return spans_.value_or(true);
    if (input + 1 >= files_.size() || !spans_.value_or(true)) return false;
    auto const& before = files_[input];
    auto const& after = files_[input + 1];
    if (spans_) return !is_pipe(before.path) && !is_pipe(after.path);
    auto const is_part = [](FileSlice const& file) { return file.is_in_dataset || has_name_of_part(file.path); };
    return is_part(before) && is_part(after) && before.path != after.path &&
           std::filesystem::path(before.path).parent_path() == std::filesystem::path(after.path).parent_path();
  }

  bool FileBorders::goes_on(std::size_t input, EventKey const& key, bool has_begun_its_file) const {
    // Numbers that had started anew would have come back to the first.
    if (spans_ || !has_begun_its_file) return true;
    if (!rules_->chunks && !has_name_of_part(files_[input].path)) return false;
    throw Error(
        "{}: it starts with event {}, which is all that the {} before it has; set source.events_span_files to true "
        "if that event goes on, or to false if the numbers start anew",
        rules_->chunks ? chunk_name(input) : files_[input].path, key.event, rules_->chunks ? "chunk" : "file");
  }

  bool FileBorders::was_begun_before(std::size_t input, EventKey const& key) const {
    bool is_there = false;
    for (auto earlier = input; earlier > 0 && may_span(earlier - 1); --earlier) {
      auto const ending = ending_of(earlier - 1);
      if (ending.key.value_or(key) != key) break;
      if (ending.has_other_events) return true;
      is_there = is_there || ending.key.has_value();
    }
    return is_there && goes_on(input, key, true);
  }

  FileBorders::Ending FileBorders::ending_of(std::size_t input) const {
    Ending ending;
    auto const cutter = cut_file(files_[input], *rules_);
    for (bool is_last = false; !is_last;) {
      auto const stretch = cutter->next().value_or(last_stretch());
      is_last = stretch.last;
      auto const block = stretch.parse();
      if (!block->layout || !block->layout->event_field) break;
      for (auto const& group : block->groups) {
        ending.has_other_events = ending.has_other_events || ending.key.value_or(group.key) != group.key;
        ending.key = group.key;
      }
    }
    return ending;
  }
}  // namespace sluice::io
