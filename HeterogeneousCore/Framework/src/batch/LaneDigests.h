#pragma once

#include "HeterogeneousCore/Framework/src/batch/Batch.h"
#include "HeterogeneousCore/Framework/src/batch/ProductColumns.h"
#include "HeterogeneousCore/Framework/src/verify/Trial.h"

namespace sluice::detail {
  /// Sums up what each producer has made of each event, and keeps that as the reference or compares it with that.
  class LaneDigests {
   public:
    LaneDigests(Batch& batch, Trial& trial) : batch_(batch), trial_(trial) {}

    /// Brings the present stage's products to the host. The host must know the verdicts and the sizes. Returns whether
    /// there are copies to wait for.
    bool download();
    /// When they have arrived.
    void settle();

   private:
    struct Downloaded {
      Index event;
      ColumnType type;
      ProductColumn column;
    };

    Batch& batch_;
    Trial& trial_;
    std::vector<Downloaded> columns_;
    std::vector<Digest> digests_;
    std::vector<std::byte> spare_;
    std::vector<bool> differs_;  ///< By event: an earlier stage's products did.
  };
}  // namespace sluice::detail
