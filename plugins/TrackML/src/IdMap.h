#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "HeterogeneousCore/Kernel/interface/Index.h"

namespace sluice::trackml {
  /// Finds the rows of a table by their ids. Ids that count up from the first, as TrackML's hits do, take no memory.
  /// The others go into a hash table in one array.
  class IdMap {
   public:
    explicit IdMap(Index most_rows) : most_rows_(most_rows) {}

    /// Adds the next row. Returns false, and changes nothing, if the id is there already.
    bool append(std::int64_t id) {
      if (find(id) != absent) return false;
      if (rows_ == 0) first_id_ = id;
      if (slots_.empty() && after_first(id) == consecutive_) {
        ++consecutive_;
      } else {
        if (slots_.empty()) slots_.resize(std::bit_ceil(2 * most_rows_));
        slots_[place_of(id)] = {id, rows_};
      }
      ++rows_;
      return true;
    }

    /// The id's row, or `absent`.
    Index find(std::int64_t id) const {
      if (after_first(id) < consecutive_) return static_cast<Index>(after_first(id));
      return slots_.empty() ? absent : slots_[place_of(id)].row;
    }

    static constexpr Index absent = -1;

   private:
    struct Slot {
      std::int64_t id = 0;
      Index row = absent;
    };

    /// It wraps around, so that no pair of ids overflows.
    std::uint64_t after_first(std::int64_t id) const {
      return static_cast<std::uint64_t>(id) - static_cast<std::uint64_t>(first_id_);
    }

    /// The id's slot, or the free one that it would take, by Fibonacci hashing and linear probing.
    std::size_t place_of(std::int64_t id) const {
      constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
      auto const mask = slots_.size() - 1;
      auto place = (static_cast<std::uint64_t>(id) * golden_ratio) >> std::countl_zero(mask);
      while (slots_[place].row != absent && slots_[place].id != id) place = (place + 1) & mask;
      return place;
    }

    std::size_t most_rows_;
    Index rows_ = 0;
    std::int64_t first_id_ = 0;
    std::uint64_t consecutive_ = 0;
    std::vector<Slot> slots_;
  };
}  // namespace sluice::trackml
