#pragma once

#include <vector>

#include "HeterogeneousCore/Framework/interface/Consumer.h"
#include "HeterogeneousCore/Framework/interface/Producer.h"
#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Framework/src/Pipeline.h"

namespace sluice::detail {
  /// Brings one column of a product to a slot: from the slot on the other side, or else from its fallback.
  struct Transfer {
    int product;
    Column const* column;
    std::optional<int> from;
    int to;
  };

  /// One module's turn, with what the framework does around it.
  struct Stage {
    PipelineModule const* module = nullptr;
    // One of these is set, except for the source.
    Producer const* producer = nullptr;
    Consumer const* consumer = nullptr;
    Writer* writer = nullptr;

    bool waits = false;  ///< It reads on the host what the device has yet to deliver.
    std::vector<Transfer> before;
    std::vector<Transfer> downloads;  ///< Of its own outputs, for later host readers.
    std::vector<int> releases;        ///< Slots that nothing reads after it.
  };

  /// What every batch goes through, worked out once. Making it tells the modules' ports their slots.
  struct Schedule {
    /// With `one_memory`, host and device share each slot, and nothing is copied. Throws `ConfigError` on a cycle.
    Schedule(Pipeline const& pipeline, bool one_memory);

    Pipeline const* pipeline;
    std::vector<Stage> stages;  ///< The source's is the first.
    std::vector<Side> slot_sides;
  };
}  // namespace sluice::detail
