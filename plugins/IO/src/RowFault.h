#pragma once

#include <optional>
#include <string>

#include "plugins/IO/src/Layout.h"
#include "plugins/IO/src/Record.h"

namespace sluice::io {
  /// What is wrong with `record` as a whole, apart from the values in it.
  std::optional<std::string> row_fault(Record const& record, Layout const& layout);

  /// Whether `record` is a remark that a spreadsheet or a chat has dressed up: a quoted comment or a code fence.
  bool is_disguised_remark(Record const& record);
}  // namespace sluice::io
