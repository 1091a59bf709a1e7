#include "HeterogeneousCore/Framework/src/runtime/LaneProfile.h"

#include <algorithm>
#include <atomic>

namespace sluice::detail {
  namespace {
    // Timing a batch doubles its launches.
    constexpr std::uint64_t batches_per_sample = 128;
    // Reading the clock after each module would slow a batch this short, so only some are clocked.
    constexpr std::int64_t short_batch_nanoseconds = 100000;
    constexpr int short_batches_per_sample = 8;
    constexpr double nanosecond = 1e-9;

    int thread_number() {
      static std::atomic<int> threads{0};
      thread_local int const number = threads++;
      return number;
    }

    std::string name_of(TimedCommand const& command) {
      return fmt::format("{}: {}", command.account->name,
                         command.kernel    ? kernel_name(*command.kernel)
                         : command.is_copy ? "copy"
                                           : "native call");
    }
  }  // namespace

  bool LaneProfile::start_batch(std::uint64_t first_place) {
    first_place_ = first_place;
    ++batches_;
    choose_weight();
    if (batch_.recorder.stream().device().backend() == Backend::cpu) return false;
    if (phase() == cold) return true;
    bool const timed = traces_ || batches_ % batches_per_sample == 2;
    warm_events_ += batch_.size;
    if (timed) timed_warm_events_ += batch_.size;
    return timed;
  }

  void LaneProfile::choose_weight() {
    bool const samples = batches_ > short_batches_per_sample && clocked_nanoseconds_ < short_batch_nanoseconds &&
                         !traces_ && !batch_.schedule.needs_admission;
    ++unclocked_batches_;
    weight_ = samples && unclocked_batches_ < short_batches_per_sample ? 0 : std::exchange(unclocked_batches_, 0);
    if (weight_ > 0) clocked_nanoseconds_ = 0;
  }

  void LaneProfile::add_host_span(std::string_view name, std::string_view category, std::int64_t begin,
                                  std::int64_t end) {
    spans_.push_back(
        {std::string(name), category, std::nullopt, thread_number(), begin, end, first_place_, batch_.size});
  }

  void LaneProfile::charge_now(std::size_t stage, std::string_view category) {
    auto const begin = std::exchange(since_, batch_.job.nanoseconds());
    stages_[stage].host_nanoseconds += weight_ * (since_ - begin);
    clocked_nanoseconds_ += since_ - begin;
    if (traces_) add_host_span(batch_.accounts[stage].name, category, begin, since_);
  }

  void LaneProfile::charge_claim(std::int64_t begin, std::int64_t end) {
    stages_.front().host_nanoseconds += end - begin;
    if (traces_) add_host_span(batch_.accounts.front().name, "claim", begin, end);
  }

  void LaneProfile::charge_issue() {
    if (weight_ == 0) return;
    auto const begin = std::exchange(since_, batch_.job.nanoseconds());
    if (traces_) add_host_span("issue", "framework", begin, since_);
  }

  void LaneProfile::note_memory() {
    std::size_t bytes[2] = {};
    bytes[static_cast<int>(Side::device)] = batch_.states[batch_.stage].scratch.used_bytes();
    for (int const slot : batch_.current().own_slots) {
      bytes[static_cast<int>(batch_.schedule.slot_sides[slot])] += batch_.store.arena(slot).used_bytes();
    }
    auto& peaks = stages_[batch_.stage].peak_bytes;
    for (int side = 0; side < 2; ++side) peaks[side] = std::max(peaks[side], bytes[side]);
  }

  void LaneProfile::receive_times() {
    auto const commands = batch_.recorder.take_times();
    if (commands.empty()) return;
    for (auto const& command : commands) {
      stages_[command.account->number].device_nanoseconds[phase()] += command.end - command.begin;
    }
    if (!traces_) return;
    // The host learns of an end only after it, so the least difference so far is the best.
    auto const offset = std::min(batch_.job.nanoseconds() - commands.back().end, clock_offset_.value_or(INT64_MAX));
    clock_offset_ = offset;
    for (auto const& command : commands) {
      auto const begin = std::max(command.begin + offset, device_busy_until_);
      device_busy_until_ = begin + (command.end - command.begin);
      spans_.push_back({name_of(command), command.is_copy ? "copy" : "kernel", batch_.device, lane_, begin,
                        device_busy_until_, first_place_, batch_.size});
    }
  }

  void LaneProfile::keep_stage(std::size_t stage) {
    stages_[stage].events += batch_.states[stage].events_run;
    stages_[stage].rejected += batch_.states[stage].rejected;
  }

  void LaneProfile::flush_trace() {
    if (!traces_) return;
    batch_.job.observer.on_trace(spans_);
    spans_.clear();
  }

  void LaneProfile::add_to(std::vector<ModuleReport>& modules) const {
    double const scale =
        timed_warm_events_ == 0 ? 0 : static_cast<double>(warm_events_) / static_cast<double>(timed_warm_events_);
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      auto const& stage = stages_[i];
      auto& report = modules[i];
      report.events += stage.events;
      report.rejected += stage.rejected;
      report.host_seconds += nanosecond * static_cast<double>(stage.host_nanoseconds);
      report.device_seconds += nanosecond * (static_cast<double>(stage.device_nanoseconds[cold]) +
                                             scale * static_cast<double>(stage.device_nanoseconds[warm]));
      report.counts += batch_.accounts[i].counts;
      report.peak_device_bytes = std::max(report.peak_device_bytes, stage.peak_bytes[static_cast<int>(Side::device)]);
      report.peak_pinned_bytes = std::max(report.peak_pinned_bytes, stage.peak_bytes[static_cast<int>(Side::host)]);
    }
  }
}  // namespace sluice::detail
