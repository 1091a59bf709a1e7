#include "HeterogeneousCore/Framework/src/batch/LaneProfile.h"

#include <algorithm>
#include <atomic>

namespace sluice::detail {
  namespace {
    // Timing a batch doubles its launches.
    constexpr std::uint64_t batches_per_sample = 128;
    // On a CPU it only adds two readings of the clock to each.
    constexpr std::uint64_t batches_per_sample_on_cpu = 16;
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

  bool LaneProfile::start_batch(std::uint64_t first_place, Index events) {
    events_ = events;
    bytes_ = 0;
    first_place_ = first_place;
    ++batches_;
    choose_weight();
    if (phase() == cold) return true;
    bool const timed = traces_ || batches_ % (is_on_cpu() ? batches_per_sample_on_cpu : batches_per_sample) == 2;
    warm_events_ += events_;
    if (timed) timed_warm_events_ += events_;
    return timed;
  }

  void LaneProfile::choose_weight() {
    bool const samples = batches_ > short_batches_per_sample && clocked_nanoseconds_ < short_batch_nanoseconds &&
                         !traces_ && !batch_.job.schedule.orders_batches;
    ++unclocked_batches_;
    weight_ = samples && unclocked_batches_ < short_batches_per_sample ? 0 : std::exchange(unclocked_batches_, 0);
    if (weight_ > 0) clocked_nanoseconds_ = 0;
  }

  void LaneProfile::add_host_span(std::string_view name, std::string_view category, std::int64_t begin,
                                  std::int64_t end) {
    spans_.push_back({std::string(name), category, std::nullopt, thread_number(), begin, end, first_place_, events_});
  }

  void LaneProfile::charge_now(std::size_t stage, std::string_view category) {
    auto const begin = std::exchange(since_, batch_.job.nanoseconds());
    stages_[stage].host_nanoseconds += weight_ * (since_ - begin);
    clocked_nanoseconds_ += since_ - begin;
    if (traces_) add_host_span(batch_.job.schedule.stages[stage].module->name, category, begin, since_);
  }

  void LaneProfile::charge_claim(std::int64_t begin, std::int64_t end) {
    stages_.front().host_nanoseconds += end - begin;
    if (traces_) add_host_span(batch_.job.schedule.stages.front().module->name, "claim", begin, end);
  }

  void LaneProfile::charge_issue() {
    if (weight_ == 0) return;
    auto const begin = std::exchange(since_, batch_.job.nanoseconds());
    if (traces_) add_host_span("issue", "framework", begin, since_);
  }

  void LaneProfile::note_memory() {
    std::size_t on_device = batch_.scratch().used_bytes();
    std::size_t pinned = 0;
    for (int const slot : batch_.current().own_slots) {
      auto const bytes = batch_.store.arena(slot).used_bytes();
      bool const is_pinned = batch_.job.schedule.slot_sides[slot] == Side::host;
      pinned += is_pinned ? bytes : 0;
      on_device += is_pinned ? 0 : bytes;
    }
    bytes_ += on_device + pinned;
    auto& stage = stages_[batch_.stage()];
    if (on_device > stage.peak_device_bytes) stage.peak_device_bytes = on_device;
    if (pinned > stage.peak_pinned_bytes) stage.peak_pinned_bytes = pinned;
  }

  void LaneProfile::receive_times() {
    auto const commands = batch_.recorder.take_times();
    if (commands.empty()) return;
    for (auto const& command : commands) {
      auto& stage = stages_[command.account->number];
      if (!is_on_cpu()) stage.device_nanoseconds[phase()] += command.end - command.begin;
      if (!command.kernel) continue;
      auto& kernel = stage.kernels[command.kernel];
      if (kernel.name.empty()) kernel.name = kernel_name(*command.kernel);
      kernel.nanoseconds[phase()] += command.end - command.begin;
    }
    if (!traces_ || is_on_cpu()) return;
    // The host learns of an end only after it, so the least difference so far is the best.
    auto const offset = std::min(batch_.job.nanoseconds() - commands.back().end, clock_offset_.value_or(INT64_MAX));
    clock_offset_ = offset;
    for (auto const& command : commands) {
      auto const begin = std::max(command.begin + offset, device_busy_until_);
      device_busy_until_ = begin + (command.end - command.begin);
      spans_.push_back({name_of(command), command.is_copy ? "copy" : "kernel", device_, lane_, begin,
                        device_busy_until_, first_place_, events_});
    }
  }

  void LaneProfile::keep_stage(std::size_t stage) {
    stages_[stage].events += batch_.status.events_run(stage);
    stages_[stage].rejected += batch_.status.rejected(stage);
  }

  void LaneProfile::note_recording(char const* why_per_event) {
    // For the context, the addresses and the rows of argument tables.
    constexpr std::size_t bytes_for_each_event = 512;
    auto& stage = stages_[batch_.stage()];
    stage.took_whole_batches |= !why_per_event;
    if (!why_per_event) return;
    bytes_ += batch_.size() * bytes_for_each_event;
    if (!stage.why_per_event) stage.why_per_event = why_per_event;
  }

  void LaneProfile::flush_trace() {
    if (!traces_) return;
    batch_.job.observer.on_trace(spans_);
    spans_.clear();
  }

  void LaneProfile::add_to(std::vector<ModuleReport>& modules) const {
    double const scale =
        timed_warm_events_ == 0 ? 0 : static_cast<double>(warm_events_) / static_cast<double>(timed_warm_events_);
    auto const seconds = [&](std::int64_t const* by_phase) {
      return nanosecond * (static_cast<double>(by_phase[cold]) + scale * static_cast<double>(by_phase[warm]));
    };
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      auto const& stage = stages_[i];
      auto& report = modules[i];
      report.events += stage.events;
      report.rejected += stage.rejected;
      report.host_seconds += nanosecond * static_cast<double>(stage.host_nanoseconds);
      report.device_seconds += seconds(stage.device_nanoseconds);
      for (auto const& [info, kernel] : stage.kernels)
        report.kernel_seconds[kernel.name] += seconds(kernel.nanoseconds);
      report.took_whole_batches |= stage.took_whole_batches;
      if (stage.why_per_event && report.why_per_event.empty()) report.why_per_event = stage.why_per_event;
      report.peak_device_bytes = std::max(report.peak_device_bytes, stage.peak_device_bytes);
      report.peak_pinned_bytes = std::max(report.peak_pinned_bytes, stage.peak_pinned_bytes);
    }
  }
}  // namespace sluice::detail
