#pragma once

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

    /// The commands must have run.
    std::vector<TimedCommand> take();

   private:
    struct Pending {
      TimedCommand command;
      std::int64_t const* readings;
    };

    Recorder* recorder_;
    bool enabled_ = false;
    std::int64_t* latest_ = nullptr;
    std::vector<Pending> pending_;
  };
}  // namespace sluice::detail
