#include "plugins/IO/src/events/EventNumbers.h"

#include <algorithm>
#include <iterator>

namespace sluice::io {
  bool EventNumbers::insert(std::uint64_t number) {
    if (rising_.empty() || number > rising_.back().last) {
      append(number);
      return true;
    }
    return !is_in_rising(number) && insert_straggler(number);
  }

  void EventNumbers::append(std::uint64_t number) {
    if (!rising_.empty()) {
      auto& latest = rising_.back();
      if (latest.first == latest.last || number - latest.last == latest.step) {
        latest.step = number - latest.last;
        latest.last = number;
        return;
      }
    }
    rising_.push_back({.first = number, .last = number, .step = 1});
  }

  bool EventNumbers::is_in_rising(std::uint64_t number) const {
    auto const& found = *std::ranges::lower_bound(rising_, number, {}, &Progression::last);
    return number >= found.first && (number - found.first) % found.step == 0;
  }

  bool EventNumbers::insert_straggler(std::uint64_t number) {
    auto const above = stragglers_.upper_bound(number);
    auto const below = above == stragglers_.begin() ? stragglers_.end() : std::prev(above);
    if (below != stragglers_.end() && below->second >= number) return false;
    auto last = number;
    if (above != stragglers_.end() && above->first == number + 1) {
      last = above->second;
      stragglers_.erase(above);
    }
    if (below != stragglers_.end() && below->second + 1 == number) {
      below->second = last;
    } else {
      stragglers_.emplace(number, last);
    }
    return true;
  }
}  // namespace sluice::io
