#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  /// What to do with one field of each row.
  struct FieldStep {
    /// How a plain cell is read. `none` leaves all cells to the general reader.
    enum class Shortcut : std::uint8_t { none, skip, float32, float64, whole, text, key, text_and_key };

    Shortcut shortcut = Shortcut::skip;
    char terminator = ',';  ///< What follows the field in a plain row.
    ColumnType type = ColumnType::text;
    bool is_untyped = false;
    bool key_may_be_text = false;  ///< A cell that is no whole number then counts as 0.
    std::uint8_t cell_bytes = 0;
    std::array<std::uint32_t, 2> limits{};  ///< For `plain::read_whole`.
    char* cells = nullptr;                  ///< Null if no column takes the field.
    double* compared_cells = nullptr;
    std::uint64_t EventKey::* key = nullptr;
    std::uint64_t key_word = 0;         ///< The bytes of the key in the row before, or 0.
    std::string const* null = nullptr;  ///< What an empty cell stands for.

    bool takes_numbers() const { return key != nullptr || type != ColumnType::text; }
  };

  /// Gives the block its columns, with room for `rows` rows, and returns a step for each named field of its layout.
  std::vector<FieldStep> plan_steps(Block& block, Schema const& schema, std::size_t rows);
}  // namespace sluice::io
