#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "HeterogeneousCore/Framework/interface/Source.h"

namespace sluice::detail {
  /// The events that a lane has claimed, and what is known of them from one attempt to the next. They are counted from
  /// the start of the claim.
  struct ClaimState {
    struct Skipped {
      std::string failure;
      std::optional<EventId> id;  ///< None if the source could not fill it.
    };

    std::unique_ptr<Claim> claim;
    std::uint64_t number = 0;       ///< Among the job's claims.
    std::uint64_t first_place = 0;  ///< Of its first event among the job's.
    Index size = 0;
    Index limit = 0;  ///< The failed event that ends the job, or else the size.
    std::optional<std::string> failure = std::nullopt;
    std::optional<std::string> located_fault = std::nullopt;  ///< A device fault that debugging has tied to an event.
    std::map<Index, Skipped> skipped = {};
  };
}  // namespace sluice::detail
