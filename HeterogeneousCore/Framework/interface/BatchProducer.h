#pragma once

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Framework/interface/Module.h"

namespace sluice {
  /// A producer that is given a whole batch at once, such as a network that scores all its rows in one call.
  /// What `Producer` says of threads and side effects holds for it too.
  class SLUICE_API BatchProducer : public Module {
   public:
    BatchProducer() { module_kind = "producer"; }

    virtual void produce(BatchContext& batch) const = 0;
  };
}  // namespace sluice
