#include "plugins/IO/src/events/EventBatch.h"

#include <algorithm>

#include "HeterogeneousCore/Table/interface/ColumnType.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t most_pieces_for_one_thread = 16;
  }

  void EventBatch::copy(std::span<Event const> chosen, Schema const& schema, std::span<void* const> columns) const {
    struct Stretch {
      Block const* block;
      std::size_t from;
      std::size_t to;
      std::size_t rows;
    };
    std::vector<Stretch> stretches;
    std::size_t first_row = 0;
    for (auto const& event : chosen) {
      for (auto const& piece : std::span(pieces).subspan(event.first_piece, event.pieces)) {
        Stretch const next{piece.block.get(), piece.block_row, first_row + piece.event_row, piece.rows};
        auto* const last = stretches.empty() ? nullptr : &stretches.back();
        if (last && last->block == next.block && last->from + last->rows == next.from &&
            last->to + last->rows == next.to) {
          last->rows += next.rows;
        } else {
          stretches.push_back(next);
        }
      }
      first_row += event.rows;
    }
    auto const copy_stretch = [&](std::size_t index) {
      auto const& [block, from, to, rows] = stretches[index];
      for (std::size_t column = 0; column < schema.size(); ++column) {
        auto const cell_bytes = size_of(schema[column].type);
        std::copy_n(block->columns[column] + from * cell_bytes, rows * cell_bytes,
                    static_cast<char*>(columns[column]) + to * cell_bytes);
      }
    };
    if (chosen.size() == 1 && stretches.size() > most_pieces_for_one_thread)
      return parallel_for_each(stretches.size(), copy_stretch);
    for (std::size_t index = 0; index < stretches.size(); ++index) copy_stretch(index);
  }

  std::size_t row_bytes(Schema const& schema) {
    std::size_t bytes = 0;
    for (auto const& column : schema) bytes += size_of(column.type);
    return bytes;
  }
}  // namespace sluice::io
