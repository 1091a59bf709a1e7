#pragma once

#include "HeterogeneousCore/Framework/interface/BatchContext.h"
#include "HeterogeneousCore/Framework/interface/Module.h"

namespace sluice {
  /// A consumer that is given a whole batch at once. What `Consumer` says of threads and restarts holds for it too.
  class SLUICE_API BatchConsumer : public Module {
   public:
    BatchConsumer() { module_kind = "consumer"; }

    virtual void consume(BatchContext& batch) const = 0;
  };
}  // namespace sluice
