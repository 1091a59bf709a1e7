#pragma once

#include "HeterogeneousCore/Framework/src/batch/Admission.h"
#include "HeterogeneousCore/Framework/src/batch/Arrivals.h"

namespace sluice::detail {
  /// Moves a batch's products between host and device, around its present stage.
  class Transfers {
   public:
    Transfers(Batch& batch, Admission& admission, Arrivals& arrivals)
        : batch_(batch), admission_(admission), arrivals_(arrivals), size_memory_(batch.recorder, MemoryKind::device) {}

    /// Returns whether it has started a copy to the host.
    bool before();

    /// Also checks that the module made its outputs.
    void after();

    void end_attempt() noexcept { size_memory_.release(); }

   private:
    /// Returns whether any event needed it.
    bool move(Transfer const& transfer);
    template <class Move>
    bool for_each_lacking(Transfer const& transfer, Move move);
    void check_open_sizes();
    void keep_size(int product, Index event);

    Batch& batch_;
    Admission& admission_;
    Arrivals& arrivals_;
    Arena size_memory_;
  };
}  // namespace sluice::detail
