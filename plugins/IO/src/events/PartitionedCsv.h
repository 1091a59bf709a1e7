#pragma once

#include "plugins/IO/src/events/FileCutter.h"

namespace sluice::io {
  /// Like `cut_csv`. The keys of the partitions that the file lies in are further columns, unless it has those itself.
  std::unique_ptr<FileCutter> cut_partitioned_csv(FileSlice const& slice, CutRules const& rules,
                                                  std::shared_ptr<InputFile> opened);
}  // namespace sluice::io
