#pragma once

#include <memory>
#include <set>
#include <vector>

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  /// Brings a batch's events in: has the source fill them, cuts them into runs, and finds their conditions.
  class Admission {
   public:
    explicit Admission(Batch& batch)
        : batch_(batch),
          source_context_(batch.store, batch.recorder.stream(), batch.job.execution.seed,
                          batch.schedule.stages.front().random_key) {}

    void start(std::unique_ptr<Claim> claim, std::uint64_t first_place);

    /// For the events of an attempt.
    void fill();

    /// Whether `admit` has anything to do.
    bool is_due() const { return batch_.schedule.needs_admission && admitted_ < batch_.end; }

    /// Begins runs and makes conditions. Only one batch at a time may, in the order of the input.
    /// Calls `after_making(stage)` whenever it has made some.
    void admit(std::function<void(std::size_t)> const& after_making);

    /// Gives the events the products of the present stage, which has conditions.
    void lend_conditions();

    /// Where the column is on this lane's device. The lane's later commands wait for it to arrive there.
    void* condition_on_device(Transfer const& transfer, Index event);

    /// The batch's commands must have run.
    void finish() noexcept;

   private:
    ConditionSet*& set_of(std::size_t stage, Index event) { return sets_[stage * batch_.size + event]; }
    void cut_into_runs();

    Batch& batch_;
    SourceContext source_context_;
    std::unique_ptr<Claim> claim_;
    std::uint64_t first_place_ = 0;
    Index admitted_ = 0;
    std::vector<bool> identified_;  ///< Its source has filled it, so its run is known.
    std::vector<ConditionSet*> sets_;
    std::set<std::shared_ptr<ConditionSet>> held_;

    struct {
      ConditionSet const* set = nullptr;
      int slot = 0;
      void* address = nullptr;
    } last_on_device_;
  };
}  // namespace sluice::detail
