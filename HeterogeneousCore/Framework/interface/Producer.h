#pragma once

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

namespace sluice {
  /// Makes products from other products.
  class SLUICE_API Producer : public Module {
   public:
    Producer() { module_kind = "producer"; }

    /// Makes each output for one event. It runs on many threads at once, may run twice for one event, and so has no
    /// side effects. It may `co_await`, and may reject the event. A producer that nothing needs does not run.
    virtual void produce(ScopedContext& ctx) const = 0;
  };
}  // namespace sluice
