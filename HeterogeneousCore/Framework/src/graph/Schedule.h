#pragma once

#include <vector>

#include "HeterogeneousCore/Framework/interface/ConditionProducer.h"
#include "HeterogeneousCore/Framework/interface/Source.h"
#include "HeterogeneousCore/Framework/interface/Writer.h"
#include "HeterogeneousCore/Framework/src/graph/Graph.h"

namespace sluice::detail {
  /// Brings one column of a product to a slot: from the slot on the other side, or else from its fallback.
  struct Transfer {
    int product;
    std::size_t maker;  ///< Its stage.
    InputPort const* reader;
    Column const* column;  ///< Null unless the product is a table.
    std::optional<int> from;
    int to;
  };

  /// One module's turn, with what the framework does around it.
  struct Stage {
    GraphModule const* module = nullptr;
    ConditionProducer* condition = nullptr;  ///< The module, if it is one.
    Writer* writer = nullptr;                ///< The same.
    bool is_serial = false;

    // Earlier stages:
    std::vector<std::size_t> makers;    ///< Whose verdicts it must know.
    std::vector<std::size_t> required;  ///< That must have kept an event for it to run.
    std::vector<std::size_t> awaited;   ///< Whose products it reads on the host, from the device.

    std::vector<std::pair<int, std::size_t>> sized;  ///< The products whose rows it must know, with their makers.

    bool is_gated = false;          ///< By an `only_if` of its own, or of a module that it requires.
    bool sees_events_once = false;  ///< A restart need not repeat it, since nothing of its work is lost.
    bool forbids_repeat = false;
    std::uint64_t random_key = 0;

    std::vector<Transfer> before;     ///< For the events that an earlier stage has not done them for.
    std::vector<Transfer> downloads;  ///< Of its own outputs, for later host readers.
    std::vector<int> own_slots;       ///< That it is the first to fill.
    std::vector<int> releases;        ///< Slots that nothing reads after it.
  };

  /// What every batch goes through, worked out once. Making it tells the modules' ports their slots.
  struct Schedule {
    /// With `one_memory`, host and device share each slot, and nothing is copied.
    Schedule(Graph const& graph, bool one_memory);

    Graph const* graph;
    std::vector<Stage> stages;  ///< The source's is the first, and those of the conditions follow.
    std::vector<Side> slot_sides;
    std::vector<bool> is_copied;                 ///< By slot: whether a transfer reads it.
    std::vector<AccumulatorPort*> accumulators;  ///< Each once, though fused modules may share one.
    bool has_writers = false;
    bool has_serial_stages = false;
    bool tracks_runs = false;
    bool has_run_hooks = false;   ///< Without any, nothing can tell which run an accumulator's sums were added to.
    bool orders_batches = false;  ///< Batches line up, after they are filled, for conditions or `begin_run`.
  };
}  // namespace sluice::detail
