#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "HeterogeneousCore/Framework/src/graph/Schedule.h"

namespace sluice::detail {
  /// Consecutive events of one run.
  struct RunSpan {
    EventId first;
    EventId last;
  };

  inline bool same_run(EventId const& a, EventId const& b) { return a.run == b.run && a.has_run == b.has_run; }

  class Journal;

  /// A job runs as a whole, or in parts whose results are then gathered.
  enum class Role : std::uint8_t { whole, part, gather };

  /// Whether the module is closed there, and its runs ended. Writers, and modules that have or read accumulators, are
  /// when the parts are gathered.
  bool ends_in(Role role, Stage const& stage);

  /// Follows the runs of a job, calls the modules' run hooks, and holds the accumulators' sums.
  /// Each function is given the job's spans in order, by one thread at a time, and throws what a hook throws.
  class Runs {
   public:
    /// Only a part has a journal.
    Runs(Schedule const& schedule, Role role, Journal* journal);

    /// Forgets all runs and sums.
    void restart();

    /// Before any module sees the events.
    void admit(RunSpan const& span);

    /// Before a serial module sees them.
    void enter_serial(std::size_t stage, RunSpan const& span);

    /// Before their results are committed.
    void enter_commit(RunSpan const& span);

    /// After the job's last commit.
    void finish();

   private:
    void end_committed_run();

    Schedule const& schedule_;
    Role role_;
    Journal* journal_;
    std::vector<Stage const*> hooked_;  ///< Without the serial ones.
    std::optional<EventId> last_admitted_;
    std::optional<EventId> last_committed_;
    std::vector<std::optional<EventId>> last_serial_;
    std::mutex hooks_;
  };
}  // namespace sluice::detail
