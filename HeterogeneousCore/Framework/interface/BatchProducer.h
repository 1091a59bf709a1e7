#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Module.h"
#include "HeterogeneousCore/Framework/interface/ScopedContext.h"

namespace sluice::detail {
  /// A producer that hands a batch's events to another runtime, such as Python, which works on the lane's stream by
  /// itself. All that was recorded before it has been issued. Not for users.
  class SLUICE_API BatchProducer : public Module {
   public:
    /// Gives, for each event, the cause of its failure if it has failed.
    virtual std::vector<std::optional<std::string>> produce(std::span<ScopedContext* const> events,
                                                            Stream const& stream) const = 0;
  };
}  // namespace sluice::detail
