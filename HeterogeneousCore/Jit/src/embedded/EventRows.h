#pragma once

#include "HeterogeneousCore/Jit/src/embedded/Arithmetic.h"

// How a program that takes whole events finds one event's share of its arguments, and what its loops collect.

namespace sluice::arithmetic {
  using detail::Word;

  /// The rows that one event has in a table's columns.
  struct EventRows {
    /// Those of the events up to `end` together. They follow from the offsets, or if those are null from the number of
    /// rows in each event.
    SLUICE_KERNEL static EventRows at(Word const* two, Index event, Index end) {
      if (auto const* const offsets = two[0].pointer<Index const>())
        return {offsets[event], offsets[end] - offsets[event]};
      return {event * two[1].value<Index>(), (end - event) * two[1].value<Index>()};
    }

    /// The same where the size may be on the device.
    SLUICE_KERNEL EventRows counted(Index const* count) const { return {first, detail::resolve({size, count})}; }

    /// An index outside the event gives 0, and never another event's cell.
    template <class T>
    SLUICE_KERNEL T cell(T const* column, Index row) const {
      return static_cast<std::uint32_t>(row) < static_cast<std::uint32_t>(size) ? column[first + row] : T{};
    }

    Index first;
    Index size;
  };

  /// From the words of `Addresses`.
  template <class T>
  SLUICE_KERNEL T* event_cells(Word const* three, Index event) {
    detail::Addresses const all{three[0].pointer<std::byte>(), three[1].pointer<Index const>(),
                                three[2].value<std::int64_t>()};
    return reinterpret_cast<T*>(all.at(event));
  }

  /// Calls `run(first, end, sums)` for each stretch of events that add to the same sums, as those of one run do.
  template <class Run>
  SLUICE_KERNEL void for_each_sums(Word const* three, Index first, Index end, Run run) {
    for (Index last = 0; first < end; first = last) {
      auto* const sums = event_cells<std::int64_t>(three, first);
      last = three[2].bits == 0 ? end : first + 1;
      while (last < end && event_cells<std::int64_t>(three, last) == sums) ++last;
      run(first, last, sums);
    }
  }

  /// How many rows a condition holds for. The host takes them a vector at a time, so that for most events the loop runs
  /// just once: its end at a random row would cost more than all of its work.
  template <class Holds>
  SLUICE_KERNEL std::int64_t count_rows(Index size, Holds holds) {
    Index count = 0;
#if defined(SLUICE_DEVICE_PASS) || !defined(__AVX2__)
    for (Index row = 0; row < size; ++row) count += holds(row);
#else
    constexpr Index lanes = 8;
    Index first = 0;
    do {
      Index masks[lanes];
#pragma omp simd
      for (Index lane = 0; lane < lanes; ++lane)
        masks[lane] = lane < size - first ? -holds(std::int64_t{first} + lane) : 0;
      float signs __attribute__((vector_size(sizeof masks)));
      __builtin_memcpy(&signs, masks, sizeof masks);
      count += __builtin_popcount(__builtin_ia32_movmskps256(signs));
      first += lanes;
    } while (first < size);
#endif
    return count;
  }

  /// Nothing in a kernel traps, so an event goes on after a fault, and reports the first at its end.
  SLUICE_KERNEL void note_fault(int& first, int fault) { first = first == 0 ? fault : first; }

  /// As a subscript: what no list has room for becomes -1.
  template <std::integral T>
  SLUICE_KERNEL Index as_index(T number) {
    return is_negative(number) || static_cast<std::uint64_t>(number) > max_index ? -1 : static_cast<Index>(number);
  }

  /// An item of a list: its place there, and the index of each loop that the list is made of.
  template <int Loops>
  struct Found {
    Index place = -1;
    Index seen = 0;
    Index indices[Loops] = {};

    template <class... Indices>
    SLUICE_KERNEL void offer(bool is_taken, Indices... at) {
      Index const given[] = {at...};
      place = is_taken ? seen : place;
      for (int i = 0; i < Loops; ++i) indices[i] = is_taken ? given[i] : indices[i];
      ++seen;
    }
  };

  /// The first item with the least or the greatest score. NaN is no score.
  template <class T, int Loops, bool IsLeast>
  struct Best : Found<Loops> {
    T score = {};

    template <class... Indices>
    SLUICE_KERNEL void add(bool has_score, T own, Indices... at) {
      bool const is_better = has_score & (own == own) & ((this->place < 0) | (IsLeast ? own < score : own > score));
      score = is_better ? own : score;
      this->offer(is_better, at...);
    }
  };

  /// A list in scratch memory, which has room for all that can be added.
  template <class T>
  struct Stored {
    T* cells;
    Index size = 0;

    SLUICE_KERNEL void add(T cell) { cells[size++] = cell; }
    /// Without a branch, since a cut passes rows at random.
    SLUICE_KERNEL void add_if(bool is_kept, T cell) {
      cells[size] = cell;
      size += is_kept ? 1 : 0;
    }
    SLUICE_KERNEL T at(Index place) const { return EventRows{0, size}.cell(cells, place); }
  };

  /// Sorts by key and then by index. What has no key, or NaN, comes last.
  template <class T>
  struct Keyed {
    SLUICE_KERNEL bool is_before(Keyed const& other) const {
      if (has_key != other.has_key) return has_key;
      return has_key && key != other.key ? key < other.key : index < other.index;
    }

    T key;
    Index index;
    bool has_key;
  };

  /// Shell's sort with the gaps 1, 4, 13 and so on: an insertion sort for a few items, and not quadratic for many.
  template <class T>
  SLUICE_KERNEL Stored<T> sorted(Stored<T> list) {
    Index gap = 1;
    while (gap < list.size / 9) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
      for (Index next = gap; next < list.size; ++next) {
        T const moved = list.cells[next];
        Index to = next;
        for (; to >= gap && moved.is_before(list.cells[to - gap]); to -= gap) list.cells[to] = list.cells[to - gap];
        list.cells[to] = moved;
      }
    }
    return list;
  }
}  // namespace sluice::arithmetic
