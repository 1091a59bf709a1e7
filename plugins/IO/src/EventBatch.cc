#include "plugins/IO/src/EventBatch.h"

#include <cstring>

#include "HeterogeneousCore/Table/interface/ColumnType.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t most_pieces_for_one_thread = 16;
  }

  void EventBatch::copy(Event const& event, Schema const& schema, std::span<void* const> columns) const {
    auto const copy_piece = [&](std::size_t index) {
      auto const& piece = pieces[event.first_piece + index];
      for (std::size_t column = 0; column < schema.size(); ++column) {
        auto const cell_bytes = size_of(schema[column].type);
        std::memcpy(static_cast<char*>(columns[column]) + piece.event_row * cell_bytes,
                    piece.block->columns[column] + piece.block_row * cell_bytes, piece.rows * cell_bytes);
      }
    };
    if (event.pieces > most_pieces_for_one_thread) {
      parallel_for_each(event.pieces, copy_piece);
      return;
    }
    for (std::size_t index = 0; index < event.pieces; ++index) copy_piece(index);
  }

  std::size_t row_bytes(Schema const& schema) {
    std::size_t bytes = 0;
    for (auto const& column : schema) bytes += size_of(column.type);
    return bytes;
  }
}  // namespace sluice::io
