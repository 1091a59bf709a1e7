#pragma once

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "plugins/IO/src/writer/WriterPlan.h"

namespace sluice::io {
  /// Appends the events of a batch to its bytes, as lines of CSV or packed for the `ArrowBridge`. An event fails if the
  /// rows of its columns do not fit together.
  void write_batch(BatchContext& batch, JoinedInput const& input, WriterPlan const& plan,
                   std::vector<PlannedColumn> const& columns, bool as_csv);
}  // namespace sluice::io
