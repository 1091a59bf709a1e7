#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace sluice::io {
  /// The rows of events that are stored back to back and repeat without end.
  class EventCycle {
   public:
    void add(std::size_t rows) { first_rows_.push_back(first_rows_.back() + rows); }

    std::size_t events() const { return first_rows_.size() - 1; }
    std::size_t rows() const { return first_rows_.back(); }
    std::size_t first_row(std::size_t event) const { return first_rows_[event]; }

    /// How many events from `first` on, going round as often as needed, have at most `max_rows` rows together.
    std::uint64_t events_within(std::size_t first, std::uint64_t max_rows) const {
      if (rows() == 0) return UINT64_MAX;
      auto const end_row = first_row(first) + max_rows;
      auto const in_last_round = std::ranges::upper_bound(first_rows_, end_row % rows()) - first_rows_.begin() - 1;
      return end_row / rows() * events() + in_last_round - first;
    }

   private:
    std::vector<std::size_t> first_rows_{0};
  };
}  // namespace sluice::io
