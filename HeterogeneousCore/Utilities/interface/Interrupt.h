#pragma once

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// Whether the user has asked the job to stop. A source that waits for input checks this.
  SLUICE_API bool interrupted() noexcept;

  namespace detail {
    /// Safe to call from a signal handler.
    SLUICE_API void set_interrupted(bool value) noexcept;
  }  // namespace detail
}  // namespace sluice
