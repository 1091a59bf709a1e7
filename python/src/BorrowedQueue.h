#pragma once

#include <memory>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Launch/interface/Queue.h"

namespace sluice::python {
  /// A queue on the device's current stream, whose context is current while this lives. Making a queue takes longer
  /// than a small kernel, so one that has been waited for goes to the next borrower.
  class BorrowedQueue {
   public:
    explicit BorrowedQueue(Device device);

    Queue& operator*() const { return *queue_; }
    Queue* operator->() const { return queue_.get(); }

    /// Waits, and hands it back. Throws as `Queue::wait` does.
    void finish();

    /// Lets go of the idle ones, and so of the resources that were current when they were made.
    static void forget_all();

   private:
    ContextGuard guard_;
    std::unique_ptr<Queue> queue_;
    std::uint64_t generation_ = 0;
  };
}  // namespace sluice::python
