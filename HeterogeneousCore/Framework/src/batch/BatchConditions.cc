#include "HeterogeneousCore/Framework/src/batch/BatchConditions.h"

#include <algorithm>

namespace sluice::detail {
  void BatchConditions::find(std::function<void(std::size_t)> const& after_making) {
    auto& job = batch_.job;
    Index const first_new = std::max(found_ - batch_.first(), 0);
    for (auto const& slice : batch_.results.attempt()) {
      if (job.schedule.tracks_runs && slice.end > first_new) job.runs.admit(slice.span);
    }
    auto const& ids = batch_.store.ids();
    bool const is_in_order =
        ids.has_one_run() && !ids.numbers.data() && ids.numbers[batch_.size() - 1] >= ids.numbers[0];
    for (Index event = first_new; event < batch_.status.end(); ++event) {
      if (batch_.status.is_alive(event) && find_for(event, ids[batch_.size() - 1], after_making) && is_in_order) break;
    }
    found_ = batch_.first() + batch_.status.end();
  }

  bool BatchConditions::find_for(Index event, EventId const& last,
                                 std::function<void(std::size_t)> const& after_making) {
    auto& conditions = batch_.job.conditions;
    auto const& stages = batch_.job.schedule.stages;
    bool hold_for_last = true;
    for (std::size_t stage = 1; stage < stages.size() && stages[stage].condition; ++stage) {
      try {
        auto const made_before = conditions.ranges_made(stage);
        auto const& set = conditions.find(stage, batch_.store.ids()[event]);
        if (conditions.ranges_made(stage) != made_before) after_making(stage);
        auto& ranges = stages_[stage];
        if (ranges.empty() || ranges.back().set != set) ranges.push_back({batch_.first() + event, set});
        hold_for_last &= set->validity.contains(last);
      } catch (...) {
        batch_.fail(event, stage, current_exception_text());
        return false;
      }
    }
    return hold_for_last;
  }

  ConditionSet& BatchConditions::set_of(std::size_t stage, Index event) const {
    auto const& ranges = stages_[stage];
    return *std::prev(
                std::ranges::upper_bound(ranges.begin() + 1, ranges.end(), batch_.first() + event, {}, &Range::first))
                ->set;
  }

  void BatchConditions::lend() {
    auto const stage = batch_.stage();
    last_on_device_.set = nullptr;
    for (auto const* const output : batch_.current().condition->outputs) {
      if (stages_[stage].size() == 1) {
        batch_.store.share(*output, set_of(stage, 0).on_host());
      } else {
        batch_.for_each_event(
            [&](Index event) { batch_.store.borrow(*output, event, set_of(stage, event).on_host()); });
      }
    }
  }

  void* BatchConditions::on_device(Transfer const& transfer, Index event) {
    auto& set = set_of(transfer.maker, event);
    if (last_on_device_.set != &set || last_on_device_.slot != transfer.to) {
      auto const [address, ready] = set.on_device(transfer, device_);
      batch_.recorder.stream().wait_for(ready);
      last_on_device_ = {&set, transfer.to, address};
    }
    return last_on_device_.address;
  }

  void BatchConditions::clear() noexcept {
    if (std::exchange(found_, 0) == 0 && !batch_.job.schedule.orders_batches) return;
    for (auto& ranges : stages_) ranges.clear();
  }
}  // namespace sluice::detail
