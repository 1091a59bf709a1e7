#pragma once

#include "HeterogeneousCore/Framework/src/batch/BatchConditions.h"
#include "HeterogeneousCore/Framework/src/batch/Downloads.h"

namespace sluice::detail {
  /// Moves a batch's products between host and device, around its present stage.
  class Transfers {
   public:
    Transfers(Batch& batch, BatchConditions& conditions, Downloads& downloads)
        : batch_(batch), conditions_(conditions), downloads_(downloads) {}

    /// Returns whether it has started a copy to the host.
    bool before();
    /// Also checks that the module made its outputs.
    void after();

   private:
    /// These return whether any bytes move.
    bool move(Transfer const& transfer);
    bool move_column(Transfer const& transfer, ProductStore::Column column);
    bool move_each(Transfer const& transfer, int from);

    template <class Move>
    bool for_each_lacking(Transfer const& transfer, Move move);
    void check_open_sizes();
    void keep_size(int product, Index event);

    Batch& batch_;
    BatchConditions& conditions_;
    Downloads& downloads_;
  };
}  // namespace sluice::detail
