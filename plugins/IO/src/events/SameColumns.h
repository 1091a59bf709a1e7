#pragma once

#include <unordered_set>

#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  /// Refuses a file that would lose a column, or be given a default for one, because an earlier file is different.
  class SameColumns {
   public:
    /// `written` has the first input's names if a writer takes them all, and is otherwise empty.
    SameColumns(Schema const& schema, std::vector<std::string> const& written, bool are_chunks);

    /// For each file, in order.
    void require(FileSlice const& file, Layout const& layout);

   private:
    Schema const* schema_;
    bool are_chunks_;
    std::unordered_set<std::string> written_;
    std::optional<std::pair<std::string, Layout>> first_in_dataset_;
  };
}  // namespace sluice::io
