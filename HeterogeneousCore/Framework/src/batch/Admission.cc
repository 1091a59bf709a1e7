#include "HeterogeneousCore/Framework/src/batch/Admission.h"

#include <algorithm>

namespace sluice::detail {
  void Admission::start(std::unique_ptr<Claim> claim, std::uint64_t first_place) {
    claim_ = std::move(claim);
    first_place_ = first_place;
    admitted_ = 0;
    if (batch_.schedule.tracks_runs) identified_.assign(batch_.size, false);
    if (batch_.schedule.needs_admission) {
      sets_.assign((1 + std::ranges::count_if(batch_.schedule.stages, &Stage::condition)) * batch_.size, nullptr);
    }
  }

  void Admission::fill() {
    last_on_device_.set = nullptr;
    bool const tracks_runs = batch_.schedule.tracks_runs;
    batch_.for_each_event([&](Index event) {
      batch_.recorder.begin_event(event);
      source_context_.select(event);
      batch_.store.id(event) = {.number = first_place_ + event, .place = first_place_ + event};
      try {
        claim_->fill(event, source_context_);
        if (tracks_runs) identified_[event] = true;
      } catch (...) {
        batch_.fail_by_exception(event, 0);
      }
    });
    batch_.results.begin_attempt();
    if (tracks_runs) return cut_into_runs();
    batch_.results.add_stretch(batch_.first, {}).end = batch_.end;
  }

  void Admission::cut_into_runs() {
    BatchResults::Stretch* stretch = nullptr;
    for (Index event = batch_.first; event < batch_.end; ++event) {
      if (!identified_[event]) continue;
      auto const& id = batch_.store.id(event);
      if (!stretch || !same_run(stretch->span.first, id)) stretch = &batch_.results.add_stretch(event, id);
      stretch->end = event + 1;
      stretch->span.last = id;
    }
  }

  void Admission::admit(std::function<void(std::size_t)> const& after_making) {
    auto const& stages = batch_.schedule.stages;
    for (auto const& stretch : batch_.results.attempt()) {
      if (batch_.schedule.tracks_runs && stretch.end > admitted_) batch_.job.runs.admit(stretch.span);
    }
    batch_.for_each_event(std::max(admitted_, batch_.first), batch_.end, [&](Index event) {
      for (std::size_t stage = 1; stage < stages.size() && stages[stage].condition; ++stage) {
        try {
          auto& conditions = batch_.job.conditions;
          auto const made_before = conditions.ranges_made(stage);
          auto const& set = conditions.find(stage, batch_.store.id(event));
          if (conditions.ranges_made(stage) != made_before) after_making(stage);
          if (event == 0 || set_of(stage, event - 1) != set.get()) held_.insert(set);
          set_of(stage, event) = set.get();
        } catch (...) {
          return batch_.fail(event, stage, current_exception_text());
        }
      }
    });
    admitted_ = batch_.end;
  }

  void Admission::lend_conditions() {
    for (auto const* const output : batch_.current().condition->outputs) {
      batch_.for_each_event(
          [&](Index event) { batch_.store.borrow(*output, event, set_of(batch_.stage, event)->on_host()); });
    }
  }

  void* Admission::condition_on_device(Transfer const& transfer, Index event) {
    auto* const set = set_of(transfer.maker, event);
    if (last_on_device_.set != set || last_on_device_.slot != transfer.to) {
      auto const [address, ready] = set->on_device(transfer, batch_.device);
      batch_.recorder.stream().wait_for(ready);
      last_on_device_ = {set, transfer.to, address};
    }
    return last_on_device_.address;
  }

  void Admission::finish() noexcept {
    claim_.reset();
    held_.clear();
  }
}  // namespace sluice::detail
