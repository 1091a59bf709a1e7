#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "plugins/IO/src/csv/FieldSteps.h"
#include "plugins/IO/src/csv/Record.h"
#include "plugins/IO/src/events/EventKey.h"
#include "plugins/IO/src/events/Layout.h"

namespace sluice::io {
  /// What is wrong with `record` as a whole, apart from the values in it.
  std::optional<std::string> row_fault(Record const& record, Layout const& layout);

  /// Whether `line`, from its # to its line end, is a row whose first cell is read as text, like #ff0000.
  bool is_row_despite_hash(std::string_view line, Layout const& layout, std::span<FieldStep const> steps);

  /// Why any other such line may be a row and so cannot be dropped as a comment.
  std::optional<std::string> comment_fault(std::string_view line, Layout const& layout, bool rows_start_with_text);

  /// The event that a faulty row belongs to, if that much of it can be trusted.
  std::optional<EventKey> key_of_faulty_row(Record const& record, Layout const& layout);

  /// Whether `record` is a remark that a spreadsheet or a chat has dressed up: a quoted comment or a code fence.
  bool is_disguised_remark(Record const& record);
}  // namespace sluice::io
