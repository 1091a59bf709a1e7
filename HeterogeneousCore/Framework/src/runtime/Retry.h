#pragma once

#include "HeterogeneousCore/Framework/src/batch/Batch.h"

namespace sluice::detail {
  /// Decides which events of a claim the next batch has. The first has them all. Others follow when memory runs out, or
  /// when an event that has failed has left traces in the results.
  class Retry {
   public:
    Retry(Batch& batch, std::deque<Account> const& accounts) : batch_(batch), accounts_(accounts) {}

    void start(ClaimState claim);
    ClaimState const& claim() const { return claim_; }
    bool has_events_left() const { return !has_ended_ && first_ < claim_.limit; }

    /// `is_fresh` says that the lane holds no memory from earlier batches.
    void begin_batch(bool is_fresh);
    /// The batch has passed all stages. Returns whether its results stand.
    bool accept_batch();
    /// It ran out of memory although it was alone: halves it, or fails its only event.
    void split_or_fail(std::string const& cause);
    bool can_split() const { return batch_.status.end() > 1; }
    /// In the name of the present stage.
    void fail_claim(std::string const& cause);
    /// Fails the claim with the exception being handled.
    void fail_all();
    void release_claim() noexcept { claim_.claim.reset(); }

    /// The most events in a batch, which is less than all if the claim was split.
    Index batch_size() const { return batch_size_; }
    /// Set if the claim failed because the device did, and not because of one of its events.
    std::optional<std::string> const& device_fault() const { return device_fault_; }

   private:
    std::size_t failed_stage() const { return std::min(batch_.stage(), accounts_.size() - 1); }
    std::string suspects() const;

    Batch& batch_;
    std::deque<Account> const& accounts_;
    ClaimState claim_;
    Index first_ = 0;
    Index batch_size_ = 0;
    bool began_fresh_ = false;
    bool has_ended_ = true;
    std::optional<std::string> device_fault_;
  };
}  // namespace sluice::detail
