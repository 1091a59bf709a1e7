#pragma once

#include <memory>
#include <span>
#include <vector>

#include "HeterogeneousCore/Framework/interface/EventId.h"
#include "HeterogeneousCore/Table/interface/Schema.h"
#include "plugins/IO/src/events/Block.h"

namespace sluice::io {
  /// Consecutive events of a batch.
  struct EventSpan {
    std::size_t first;
    std::size_t count;
  };

  /// One table of a reader.
  struct TableColumns {
    std::size_t table;
    std::size_t first_column;  ///< In the reader's schema.
    std::span<Column const> columns;
  };

  /// Whole events whose cells still lie in the blocks that they were read into, or even in their file.
  /// Its units are the rows of the files: each an event, or else several to an event.
  struct EventBatch {
    /// Consecutive units of one block.
    struct Piece {
      std::shared_ptr<Block const> block;
      std::size_t in_block;
      std::size_t in_batch;
      std::size_t count;
      EventId first = {};  ///< Where each is an event.
    };

    struct Event {
      EventId id;
      std::size_t first_row = 0;
      std::size_t rows = 0;
    };

    std::size_t size() const { return rows_are_events ? units : events.size(); }

    /// Takes more units, as part of the last piece if they follow it.
    void add(std::shared_ptr<Block const> const& block, std::size_t first, std::size_t count, EventId const& id = {});

    /// Calls `action(piece, first, count)` for the units of those events, with `first` a place in the piece's block.
    template <class Action>
    void for_each_piece(EventSpan span, Action action) const {
      if (span.count == 0) return;
      auto const begin = rows_are_events ? span.first : events[span.first].first_row;
      auto const last = span.first + span.count - 1;
      auto const end = rows_are_events ? last + 1 : events[last].first_row + events[last].rows;
      auto piece = std::ranges::partition_point(pieces, [&](Piece const& p) { return p.in_batch + p.count <= begin; });
      for (; piece != pieces.end() && piece->in_batch < end; ++piece) {
        auto const from = std::max(begin, piece->in_batch);
        action(*piece, piece->in_block + from - piece->in_batch, std::min(end, piece->in_batch + piece->count) - from);
      }
    }

    /// Where each event's rows start in a table, from 0.
    std::vector<Index> offsets(EventSpan span, std::size_t table) const;

    /// Copies the events' rows into one array for each column. A `Scalar` has a cell for each event, and the events
    /// whose rows differ in one are returned with that column. Text cells point into this batch.
    std::vector<std::pair<Index, std::size_t>> copy(EventSpan span, TableColumns const& table,
                                                    std::span<void* const> into) const;

    /// A carried column: one value for each unit of the events.
    StoredArray carried(EventSpan span, std::size_t column) const;

    bool rows_are_events = false;
    std::size_t units = 0;
    std::vector<Piece> pieces;
    std::vector<Event> events;  ///< Unless each row is one.
  };

  std::size_t row_bytes(std::span<Column const> columns);

  /// `EventId::file` for the value of a column `file` in one of that many inputs; 0 if they are not counted.
  std::uint32_t file_number(std::uint64_t stored, std::size_t input, std::size_t inputs);
}  // namespace sluice::io
