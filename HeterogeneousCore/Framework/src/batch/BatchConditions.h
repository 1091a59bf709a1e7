#pragma once

#include <functional>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  /// The conditions that hold for the events of a lane's claim.
  class BatchConditions {
   public:
    /// `device` is a place among the job's devices.
    BatchConditions(Batch& batch, std::size_t device)
        : batch_(batch), device_(device), stages_(batch.job.schedule.stages.size()) {}

    /// Whether the batch has events that `find` has not seen in an earlier attempt.
    bool has_new_events() const { return found_ < batch_.first() + batch_.status.end(); }
    /// Begins runs and makes conditions. Only one batch at a time may, in the order of the input.
    /// Calls `after_making(stage)` whenever it has made some.
    void find(std::function<void(std::size_t)> const& after_making);

    /// Gives the events the products of the present stage, which has conditions.
    void lend();
    /// Where the column is on this lane's device. The lane's later commands wait for it to arrive there.
    void* on_device(Transfer const& transfer, Index event);

    /// At the end of a claim, whose commands must have run.
    void clear() noexcept;

   private:
    /// It holds from this event of the claim up to the next range.
    struct Range {
      Index first;
      std::shared_ptr<ConditionSet> set;
    };

    /// Returns whether they hold for `last` too.
    bool find_for(Index event, EventId const& last, std::function<void(std::size_t)> const& after_making);
    ConditionSet& set_of(std::size_t stage, Index event) const;

    Batch& batch_;
    std::size_t device_;
    Index found_ = 0;
    std::vector<std::vector<Range>> stages_;

    struct {
      ConditionSet const* set = nullptr;
      int slot = 0;
      void* address = nullptr;
    } last_on_device_;
  };
}  // namespace sluice::detail
