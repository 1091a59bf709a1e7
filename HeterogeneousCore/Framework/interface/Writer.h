#pragma once

#include <string>
#include <string_view>

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

namespace sluice {
  /// A consumer whose output keeps the order of the input. The flag `-o` sets its parameter `path`.
  ///
  /// If the job fails, the writer is destroyed without `close`, and should then leave an earlier output as it was.
  class SLUICE_API Writer : public Module {
   public:
    /// Appends one event to `bytes`, from its host inputs. Runs on many threads at once, also within a batch.
    virtual void format(ScopedContext const& ctx, std::string& bytes) const = 0;

    /// Takes the bytes of whole events, once their batch has succeeded. Runs on one thread at a time, in input order.
    virtual void commit(std::string_view bytes) = 0;
  };
}  // namespace sluice
