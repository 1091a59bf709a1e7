#pragma once

#include <string>
#include <vector>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// Which of several ways a step of a module has taken.
  struct Route {
    std::string step;  ///< Like "read".
    std::string way = "host";
    std::string reason = {};  ///< Why it was not the one that was asked for, or not for everything.
  };

  struct SLUICE_API ReportsRoutes {
    virtual ~ReportsRoutes() = default;

    /// Called after the last event.
    virtual std::vector<Route> routes() const = 0;
  };
}  // namespace sluice
