#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  /// What to do with one field of each row.
  struct FieldStep {
    ColumnType type = ColumnType::text;
    bool is_untyped = false;
    bool is_unnamed = false;       ///< It is read as text, only to see that nothing is lost with it.
    bool key_may_be_text = false;  ///< A cell that is no whole number then counts as 0.
    char* cells = nullptr;         ///< Null if no column takes the field.
    double* compared_cells = nullptr;
    std::uint64_t EventKey::* key = nullptr;
    std::string const* null = nullptr;  ///< What an empty cell stands for.

    bool takes_numbers() const { return key != nullptr || type != ColumnType::text; }
  };

  /// Gives the block its columns, with room for `rows` rows, and returns a step for each named field of its layout.
  std::vector<FieldStep> plan_steps(Block& block, Schema const& schema, std::size_t rows);
}  // namespace sluice::io
