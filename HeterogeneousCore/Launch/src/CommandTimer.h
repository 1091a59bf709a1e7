#pragma once

#include <chrono>
#include <vector>

#include "HeterogeneousCore/Launch/src/Plan.h"

namespace sluice::detail {
  /// Has the device read its clock between the commands of a plan. Each reading costs a launch.
  class CommandTimer {
   public:
    explicit CommandTimer(Recorder& recorder) : recorder_(&recorder) {}

    void enable(bool on) { enabled_ = on; }
    bool is_enabled() const { return enabled_; }
    /// At the end of a batch, whose memory holds the readings.
    void reset() noexcept;

    void begin_plan(std::size_t groups);
    void after(Group const& group);

    /// For a kernel that `run` runs at once.
    template <class Run>
    void on_host(Account const& account, KernelInfo const& kernel, Run run) {
      if (!enabled_) return run();
      auto const now = [] {
        return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
      };
      auto const begin = now();
      run();
      pending_.push_back({{&account, &kernel, false, begin, now()}, nullptr});
    }

    /// The commands must have run.
    std::vector<TimedCommand> take();

   private:
    struct Pending {
      TimedCommand command;
      std::int64_t const* readings;  ///< Null if the command has its times.
    };

    Recorder* recorder_;
    bool enabled_ = false;
    std::int64_t* latest_ = nullptr;
    std::vector<Pending> pending_;
  };
}  // namespace sluice::detail
