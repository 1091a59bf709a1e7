#pragma once

#include "HeterogeneousCore/Framework/src/batch/Sequencer.h"
#include "HeterogeneousCore/Framework/src/batch/Task.h"

namespace sluice::detail {
  /// What a lane's task waits for. The lane lets its thread go meanwhile, and resumes the task afterwards.
  class Waits {
   public:
    struct Awaiter : std::suspend_always {
      void await_suspend(std::coroutine_handle<> task) const { waits->suspended_ = task; }
      Waits* waits;
    };

    /// Until all commands so far have run, and what they have sent to the host has been taken in.
    Awaiter device() { return {{}, this}; }

    /// Until it is the turn of the claim with that number. The lane then holds the sequencer, until it `leave`s.
    Task enter(Sequencer& sequencer, std::uint64_t claim) {
      claim_ = claim;
      for (awaited_ = &sequencer; !sequencer.try_enter(claim);) co_await Awaiter{{}, this};
      entered_ = std::exchange(awaited_, nullptr);
    }

    /// If it `passes`, the next claim may follow.
    void leave(bool passes) noexcept {
      if (!entered_) return;
      entered_->leave();
      if (passes) entered_->pass(claim_);
      entered_ = nullptr;
    }

    // For the lane.
    bool is_for_device() const { return !awaited_; }
    bool is_sequencer_open() const { return awaited_->is_open(claim_); }
    void resume() { suspended_.resume(); }

    void abandon() noexcept {
      leave(false);
      awaited_ = nullptr;
    }

   private:
    std::coroutine_handle<> suspended_;
    std::uint64_t claim_ = 0;
    Sequencer* awaited_ = nullptr;
    Sequencer* entered_ = nullptr;
  };
}  // namespace sluice::detail
