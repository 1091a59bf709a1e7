#include "HeterogeneousCore/Launch/src/CommandTimer.h"

#include "HeterogeneousCore/Launch/src/CoreKernels.h"

namespace sluice::detail {
  void CommandTimer::reset() noexcept {
    enabled_ = false;
    pending_.clear();
  }

  void CommandTimer::begin_plan(std::size_t groups) {
    if (!enabled_) return;
    latest_ = static_cast<std::int64_t*>(recorder_->staging((groups + 1) * sizeof *latest_, alignof(std::int64_t)));
    submit_clock_reading(recorder_->stream(), latest_);
  }

  void CommandTimer::after(Group const& group) {
    if (!enabled_ || group.kind == Group::Kind::poison) return;
    bool const is_copy = group.kind == Group::Kind::copy;
    pending_.push_back({{group.account, is_copy ? nullptr : group.kernel, is_copy, 0, 0}, latest_});
    submit_clock_reading(recorder_->stream(), ++latest_);
  }

  std::vector<TimedCommand> CommandTimer::take() {
    std::vector<TimedCommand> commands;
    for (auto [command, readings] : pending_) {
      if (readings) std::tie(command.begin, command.end) = std::pair(readings[0], readings[1]);
      commands.push_back(command);
    }
    pending_.clear();
    return commands;
  }
}  // namespace sluice::detail
