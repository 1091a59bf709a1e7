#pragma once

#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  /// Sound work cannot be done here: a compiler or a library that is looked for at run time is missing, or refuses.
  class SLUICE_API Unavailable : public ConfigError {
   public:
    using ConfigError::ConfigError;
  };
}  // namespace sluice::detail
