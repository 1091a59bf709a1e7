#pragma once

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

// Modules that are not thread-safe. Each runs on one thread at a time, in the order of the input, and its run hooks
// come between the events of two runs. Other modules go on meanwhile, and its launches still merge.

namespace sluice {
  class SLUICE_API SerialProducer : public Module {
   public:
    /// Like `Producer::produce`. It too sees an event again when its batch is restarted.
    virtual void produce(ScopedContext& ctx) = 0;
  };

  class SLUICE_API SerialConsumer : public Module {
   public:
    /// Like `Consumer::consume`.
    virtual void consume(ScopedContext& ctx) = 0;
  };
}  // namespace sluice
