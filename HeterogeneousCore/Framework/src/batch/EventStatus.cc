#include "HeterogeneousCore/Framework/src/batch/EventStatus.h"

#include <algorithm>
#include <functional>

namespace sluice::detail {
  void EventStatus::reset(Index events) {
    failed_.assign(events, 0);
    has_failures_ = false;
    end_ = events;
    for (auto& stage : stages_) {
      stage.lacks_events = false;
      stage.events_run = stage.rejected = 0;
    }
  }

  std::uint8_t* EventStatus::open(std::size_t stage) {
    auto& own = stages_[stage];
    if (!own.lacks_events) own.absent.assign(failed_.size(), 0);
    own.lacks_events = true;
    return own.absent.data();
  }

  void EventStatus::write_mask(std::size_t stage, std::uint8_t* mask) const {
    auto const* const lacking = absent(stage) ? absent(stage) : failed_.data();
    std::transform(failed_.begin(), failed_.end(), lacking, mask, std::bit_or());
  }

  void EventStatus::fail(Index event) {
    failed_[event] = 1;
    has_failures_ = true;
  }

  void EventStatus::fail_from(Index event) {
    std::fill(failed_.begin() + event, failed_.begin() + end_, 1);
    has_failures_ = true;
    end_ = event;
  }

  void EventStatus::choose(std::size_t stage, std::span<std::size_t const> required) {
    Index const events = size();
    for (auto const maker : required) {
      if (!absent(maker)) continue;
      auto* const own = open(stage);
      std::transform(own, own + events, absent(maker), own, std::bit_or());
    }
    Index left_out = 0;
    if (!has_all(stage)) {
      auto const* const lacking = absent(stage) ? absent(stage) : failed_.data();
      for (Index event = 0; event < events; ++event) left_out += failed_[event] | lacking[event];
    }
    stages_[stage].events_run = events - left_out;
  }

  void EventStatus::leave_out_first(std::size_t stage, Index events) {
    if (events > 0) std::fill_n(open(stage), std::min(events, size()), 1);
  }

  void EventStatus::reject(std::size_t stage, Index event) {
    if (!is_present(stage, event)) return;
    open(stage)[event] = 1;
    ++stages_[stage].rejected;
  }

  void EventStatus::reject(std::size_t stage, std::uint8_t const* verdicts) {
    Index const events = size();
    if (std::all_of(verdicts, verdicts + events, std::logical_not())) return;
    auto* const own = open(stage);
    auto const* const failed = failed_.data();
    Index rejected = 0;
    for (Index event = 0; event < events; ++event) {
      auto const goes = static_cast<std::uint8_t>((verdicts[event] != 0) & ((own[event] | failed[event]) == 0));
      own[event] |= goes;
      rejected += goes;
    }
    stages_[stage].rejected += rejected;
  }
}  // namespace sluice::detail
