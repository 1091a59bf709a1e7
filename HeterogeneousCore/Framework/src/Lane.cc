#include "HeterogeneousCore/Framework/src/Lane.h"

#include <algorithm>
#include <utility>

namespace sluice::detail {
  namespace {
    /// A fault shows in whichever call comes next, in any lane, so any module that uses the device may be its cause.
    std::string suspects(Schedule const& schedule) {
      std::string names;
      for (auto const& stage : schedule.stages) {
        auto const& module = *stage.module->object;
        if (std::ranges::count(module.inputs, Side::device, &InputPort::side) == 0 &&
            std::ranges::count(module.outputs, Side::device, &OutputPort::side) == 0) {
          continue;
        }
        names += fmt::format("{} '{}'", names.empty() ? "; the modules on the device:" : ",", stage.module->name);
      }
      return names;
    }
  }  // namespace

  Lane::Lane(Schedule const& schedule, std::vector<std::string> const& inputs, Device device)
      : device_memory_(std::make_shared<CachingResource>(device, MemoryKind::device)),
        pinned_memory_(std::make_shared<CachingResource>(device, MemoryKind::pinned)),
        recorder_(Stream(device), device_memory_, pinned_memory_),
        batch_(schedule, inputs, recorder_),
        transfers_(batch_),
        module_run_(batch_),
        source_context_(batch_.store) {
    for (std::size_t i = 0; i < schedule.stages.size(); ++i) states_.emplace_back(recorder_);
  }

  std::size_t Lane::peak_bytes(MemoryKind kind) const {
    return (kind == MemoryKind::device ? device_memory_ : pinned_memory_)->peak_held_bytes();
  }

  void Lane::start(std::unique_ptr<Claim> claim, std::uint64_t first_place) {
    claim_ = std::move(claim);
    first_place_ = first_place;
    events_ = claim_->events();
    stage_ = 0;
    next_ = Next::fill;
    batch_.failure.reset();
    device_fault_.reset();
  }

  bool Lane::advance() noexcept {
    try {
      if (poll_error_) std::rethrow_exception(std::exchange(poll_error_, nullptr));
      DeviceGuard const guard(device());
      for (;;) {
        if (std::exchange(waited_, false)) transfers_.on_arrival();
        if (next_ == Next::finish) break;
        if (!step()) return false;
      }
    } catch (...) {
      fail_whole_batch();
    }
    finish();
    return true;
  }

  bool Lane::step() {
    auto const& stages = batch_.schedule.stages;
    if (stage_ == stages.size()) {
      next_ = Next::finish;
      return begin_wait();
    }
    auto const& stage = stages[stage_];
    auto& state = states_[stage_];
    switch (next_) {
      case Next::fill:
        fill();
        next_ = Next::leave_stage;
        return true;
      case Next::enter_stage:
        next_ = Next::start_module;
        return !stage.waits || begin_wait();
      case Next::start_module:
        transfers_.before(stage);
        module_run_.start(stage, state.scratch, state.parts);
        break;
      case Next::resume_module:
        module_run_.resume(stage, state.scratch);
        break;
      default:
        transfers_.after(stage);
        state.scratch.release();
        for (int const slot : stage.releases) batch_.store.release(slot);
        ++stage_;
        next_ = Next::enter_stage;
        return true;
    }
    next_ = module_run_.suspended() ? Next::resume_module : Next::leave_stage;
    return !module_run_.suspended() || begin_wait();
  }

  void Lane::fill() {
    recorder_.begin_batch(events_);
    batch_.store.reset(events_);
    batch_.live = events_;
    for (Index event = 0; event < batch_.live; ++event) {
      recorder_.begin_event(event);
      source_context_.select(event);
      batch_.store.id(event) = {.number = first_place_ + event, .place = first_place_ + event};
      try {
        claim_->fill(event, source_context_);
      } catch (...) {
        batch_.fail_by_exception(event, batch_.schedule.stages.front().module->name);
      }
    }
  }

  /// Returns true if there is nothing to wait for.
  bool Lane::begin_wait() {
    recorder_.issue();
    waited_ = true;
    if (recorder_.stream().known_idle()) return true;
    ready_ = recorder_.stream().record();
    return false;
  }

  bool Lane::poll() noexcept {
    try {
      return recorder_.stream().has_reached(ready_);
    } catch (...) {
      poll_error_ = std::current_exception();
      return true;
    }
  }

  void Lane::fail_whole_batch() {
    auto const cause = current_exception_text();
    // Suspended modules and pending copies may be let go only once nothing runs that could touch them.
    recorder_.stream().drain();
    if (!batch_.failure) {
      batch_.failure = device_fault_ = fmt::format("in the batch of {} events from place {}: {}{}", events_,
                                                   first_place_, cause, suspects(batch_.schedule));
    }
    waited_ = false;
    module_run_.abandon();
  }

  void Lane::finish() noexcept {
    transfers_.end_batch();
    batch_.store.release_all();
    for (auto& state : states_) state.scratch.release();
    recorder_.end_batch();
    for (auto* const cache : {device_memory_.get(), pinned_memory_.get()}) {
      if (recorder_.memory(cache->kind()).take_outgrown()) cache->release();
    }
    ready_ = {};
    claim_.reset();
  }

  void Lane::commit() {
    if (batch_.failure) throw Error("{}", *batch_.failure);
    for (std::size_t i = 0; i < states_.size(); ++i) {
      auto const& stage = batch_.schedule.stages[i];
      for (auto const& part : states_[i].parts) {
        if (!part.empty()) in_module(*stage.module, [&] { stage.writer->commit(part); });
      }
    }
  }
}  // namespace sluice::detail
