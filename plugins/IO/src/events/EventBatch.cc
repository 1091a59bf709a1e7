#include "plugins/IO/src/events/EventBatch.h"

#include <algorithm>
#include <numeric>

#include "HeterogeneousCore/Memory/interface/Capacity.h"
#include "HeterogeneousCore/Utilities/interface/StreamingCopy.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"
#include "plugins/IO/src/columnar/ArrowBridge.h"

namespace sluice::io {
  namespace {
    constexpr std::size_t most_bytes_for_one_thread = std::size_t{4} << 20;

    struct CellCopy {
      Block const* block;
      std::size_t column;
      std::size_t skipped_bytes;
      std::span<char> into;

      void run(std::size_t total) const {
        if (into.empty()) return;
        if (auto const* const cells = block->columns[column]) {
          if (total > cached_bytes) return streaming_copy(into.data(), cells + skipped_bytes, into.size());
          std::memcpy(into.data(), cells + skipped_bytes, into.size());
        } else {
          block->deferred[column].read(skipped_bytes, into);
        }
      }
    };

    /// Keeps the first of each event's cells, and returns the events that have others.
    std::vector<Index> keep_firsts(char const* cells, ColumnType type, std::span<Index const> offsets, void* into) {
      std::vector<Index> differing;
      auto const bytes = size_of(type);
      std::memset(into, 0, (offsets.size() - 1) * bytes);
      for (Index event = 0; event + 1 < std::ssize(offsets); ++event) {
        auto const* const first = cells + offsets[event] * bytes;
        std::size_t const rows = offsets[event + 1] - offsets[event];
        if (rows > 0) std::memcpy(static_cast<char*>(into) + event * bytes, first, bytes);
        if (rows > 1 && std::memcmp(first, first + bytes, (rows - 1) * bytes) != 0) differing.push_back(event);
      }
      return differing;
    }
  }  // namespace

  void EventBatch::add(std::shared_ptr<Block const> const& block, std::size_t first, std::size_t count,
                       EventId const& id) {
    if (count == 0) return;
    if (!pieces.empty() && pieces.back().block == block && pieces.back().in_block + pieces.back().count == first) {
      pieces.back().count += count;
    } else {
      pieces.push_back({block, first, units, count, id});
    }
    units += count;
  }

  std::vector<Index> EventBatch::offsets(EventSpan span, std::size_t table) const {
    std::vector<Index> all(span.count + 1);
    auto* at = all.data();
    if (!rows_are_events) {
      for (auto const& event : std::span(events).subspan(span.first, span.count)) {
        at[1] = checked_size(*at + static_cast<std::int64_t>(event.rows));
        ++at;
      }
      return all;
    }
    for_each_piece(span, [&](Piece const& piece, std::size_t first, std::size_t count) {
      auto const own = piece.block->offsets[table];
      if (own.empty()) {
        std::iota(at, at + count + 1, Index{*at});
      } else {
        checked_size(std::int64_t{*at} + own[first + count] - own[first]);
        std::ranges::transform(own.subspan(first, count + 1), at,
                               [shift = *at - own[first]](Index start) { return start + shift; });
      }
      at += count;
    });
    return all;
  }

  std::vector<std::pair<Index, std::size_t>> EventBatch::copy(EventSpan span, TableColumns const& table,
                                                              std::span<void* const> into) const {
    std::vector<CellCopy> copies;
    std::vector<Bytes> repeated(rows_are_events ? 0 : table.columns.size());
    std::size_t total = 0;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
      auto const bytes = size_of(table.columns[column].type);
      bool const is_scalar = table.columns[column].shape == ColumnShape::scalar;
      auto* at = static_cast<char*>(into[column]);
      if (is_scalar && !rows_are_events) at = (repeated[column] = Bytes(offsets(span, 0).back() * bytes)).data();
      for_each_piece(span, [&](Piece const& piece, std::size_t first, std::size_t count) {
        if (auto const own =
                rows_are_events && !is_scalar ? piece.block->offsets[table.table] : std::span<Index const>();
            !own.empty()) {
          count = own[first + count] - own[first];
          first = own[first] - own.front();
        }
        copies.push_back({piece.block.get(), table.first_column + column, first * bytes, {at, count * bytes}});
        at += count * bytes;
        total += count * bytes;
      });
    }
    // Batches so large are those of a GPU, which has fewer lanes than threads, or those of a few large events.
    if (total > most_bytes_for_one_thread) {
      parallel_for_each(copies.size(), [&](std::size_t index) { copies[index].run(total); });
    } else {
      for (auto const& one : copies) one.run(total);
    }
    std::vector<std::pair<Index, std::size_t>> differing;
    for (std::size_t column = 0; column < repeated.size(); ++column) {
      if (table.columns[column].shape != ColumnShape::scalar) continue;
      for (auto const event :
           keep_firsts(repeated[column].data(), table.columns[column].type, offsets(span, 0), into[column]))
        differing.emplace_back(event, column);
    }
    return differing;
  }

  StoredArray EventBatch::carried(EventSpan span, std::size_t column) const {
    std::vector<ArraySlice> slices;
    for_each_piece(span, [&](Piece const& piece, std::size_t first, std::size_t count) {
      slices.push_back({&piece.block->carried[column], piece.block->first_row + first, count});
    });
    return slices.empty() ? nullptr : arrow_bridge().join(slices);
  }

  std::size_t row_bytes(std::span<Column const> columns) {
    std::size_t bytes = 0;
    for (auto const& column : columns) bytes += size_of(column.type);
    return bytes;
  }

  std::uint32_t file_number(std::uint64_t stored, std::size_t input, std::size_t inputs) {
    if (inputs == 0) return file_number(stored, 0, 1);
    if (stored > (UINT32_MAX - input) / inputs)
      throw Error("column 'file': {} is too large for the number of a file; rename the column if it is none", stored);
    return static_cast<std::uint32_t>(stored * inputs + input);
  }
}  // namespace sluice::io
