#pragma once

#include <tbb/spin_mutex.h>

#include <deque>
#include <exception>
#include <memory>
#include <mutex>

#include "HeterogeneousCore/Device/interface/detail/Topology.h"
#include "HeterogeneousCore/Framework/interface/detail/RunJob.h"
#include "HeterogeneousCore/Framework/src/report/RateMeter.h"
#include "HeterogeneousCore/Framework/src/runtime/LanePool.h"
#include "HeterogeneousCore/Utilities/interface/Tasks.h"

namespace sluice::detail {
  /// Keeps the lanes busy until the source ends, and commits their batches in order.
  ///
  /// Workers are TBB tasks that take whatever is due: a commit, a lane whose wait is over, a claim, or a round of
  /// polling. A worker that finds nothing ends, so that its thread can help inside a large launch; none blocks.
  /// All of this happens once per batch, never per event.
  class EventLoop {
   public:
    EventLoop(JobState& shared, LanePool& lanes);

    /// Call inside `with_threads`. Throws the earliest event's failure, once nothing is in flight.
    void run();

    /// Adds what the lanes have counted.
    void fill_in(Report& report) const;

   private:
    using Lock = std::unique_lock<tbb::spin_mutex>;

    /// A lane's batch, with its place in the order.
    struct InFlight : LanePool::Slot {
      bool ended = false;
    };

    void work();
    /// Lets go of the lock during `action`, after calling in another worker if more is due.
    template <class Action>
    void unlocked(Lock& lock, Action action);

    bool can_commit() const { return !starved_ && !committing_ && !in_flight_.empty() && in_flight_.front().ended; }
    bool can_claim() const;
    /// Then waking a second worker, or moving this one near the device, would cost more than it gains.
    bool has_only_one_batch() const { return batches_ == 1 && (fraction_ >= 1.0 || claimed_ == execution_.events); }
    bool can_advance() const { return !starved_ && !ready_.empty(); }
    bool can_poll() const { return !starved_ && !polling_ && !waiting_.empty(); }

    void commit(Lock& lock);
    std::unique_ptr<Claim> ask_source(ClaimLimits limits);
    InFlight* claim(Lock& lock);
    void advance(Lock& lock, InFlight& turn, ThreadBinding& binding);
    void poll(Lock& lock);
    void recover(Lock& lock);

    JobState& job_;
    Execution const& execution_;
    Source& source_;
    WorkerGroup worker_group_{[this] { work(); }};

    // Each of these belongs to the one worker that is claiming, committing or polling.
    RateMeter meter_;
    std::vector<InFlight*> polled_;
    int fruitless_polls_ = 0;

    tbb::spin_mutex mutex_;  ///< Guards all below.
    std::deque<InFlight> in_flight_;
    LanePool& lanes_;
    std::deque<InFlight*> ready_;
    std::vector<InFlight*> waiting_;
    int workers_ = 0;
    int at_work_ = 0;  ///< Workers that have let go of the lock.
    bool claiming_ = false;
    bool committing_ = false;
    bool polling_ = false;
    bool claims_ended_ = false;
    bool source_is_quiet_ = false;  ///< It had nothing yet, and is asked again after the next commit.
    bool starved_ = false;          ///< A lane ran out of memory. All work stops, and the last worker recovers.
    std::uint64_t recoveries_ = 0;
    std::uint64_t batches_ = 0;
    std::uint64_t claimed_ = 0;
    std::optional<double> fraction_;
    std::exception_ptr batch_error_;
    std::exception_ptr source_error_;
    std::optional<std::string> first_device_fault_;
  };
}  // namespace sluice::detail
