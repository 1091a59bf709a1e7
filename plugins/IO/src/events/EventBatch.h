#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  /// Whole events whose cells still lie in the blocks that they were parsed into.
  struct EventBatch {
    /// An event's rows in one block.
    struct Piece {
      std::shared_ptr<Block const> block;
      std::size_t block_row;
      std::size_t event_row;
      std::size_t rows;
    };

    struct Event {
      std::optional<std::uint64_t> run = std::nullopt;
      std::uint64_t number = 0;
      std::size_t input = 0;  ///< Its file's place among the inputs.
      std::uint64_t line = 0;
      std::size_t rows = 0;
      std::size_t first_piece = 0;
      std::size_t pieces = 0;
    };

    std::vector<Event> events;
    std::vector<Piece> pieces;

    /// Copies some of its events into one array for each column, a large one in parallel. Text cells point into this
    /// batch.
    void copy(std::span<Event const> chosen, Schema const& schema, std::span<void* const> columns) const;
  };

  std::size_t row_bytes(Schema const& schema);
}  // namespace sluice::io
