#pragma once

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// Whether the user has asked the job to stop. A source that waits for input checks this.
  SLUICE_API bool interrupted() noexcept;

  namespace detail {
    /// Returns what it was before. Safe to call from a signal handler.
    SLUICE_API bool set_interrupted(bool value) noexcept;
  }  // namespace detail
}  // namespace sluice
