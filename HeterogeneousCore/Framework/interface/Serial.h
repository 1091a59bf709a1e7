#pragma once

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

// Modules that are not thread-safe. Each runs on one thread at a time, in the order of the input, and its run hooks
// come between the events of two runs. Other modules go on meanwhile, and its launches still merge.

namespace sluice {
  namespace detail {
    class SLUICE_API SerialModule : public Module {
     public:
      /// Whether it may see events and their run hooks again, out of order, when a batch is restarted. That is so if it
      /// carries nothing from one event to the next. Otherwise such a restart fails the job.
      virtual bool may_repeat_events() const { return false; }
    };
  }  // namespace detail

  class SLUICE_API SerialProducer : public detail::SerialModule {
   public:
    SerialProducer() { module_kind = "producer"; }

    /// Like `Producer::produce`.
    virtual void produce(ScopedContext& ctx) = 0;
  };

  class SLUICE_API SerialConsumer : public detail::SerialModule {
   public:
    SerialConsumer() { module_kind = "consumer"; }

    /// Like `Consumer::consume`. With only host inputs and no accumulator, it never sees an event again.
    virtual void consume(ScopedContext& ctx) = 0;
  };
}  // namespace sluice
