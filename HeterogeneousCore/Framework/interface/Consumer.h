#pragma once

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

namespace sluice {
  /// Reads products and makes none. For output in the order of the input, see `Writer`.
  class SLUICE_API Consumer : public Module {
   public:
    Consumer() { module_kind = "consumer"; }

    /// Runs on many threads at once, for events in any order. It may `co_await`.
    /// When a batch is restarted it sees events again, unless it has only host inputs and no accumulator.
    virtual void consume(ScopedContext& ctx) const = 0;
  };
}  // namespace sluice
