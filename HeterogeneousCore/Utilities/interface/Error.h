#pragma once

#include <fmt/core.h>
// Earlier versions have `fmt::format` in the lighter header.
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

#include <stdexcept>
#include <utility>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  /// A job cannot go on: bad data, a fault or a limit. Takes a format string and its arguments.
  class SLUICE_API Error : public std::runtime_error {
   public:
    template <class... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
  };

  /// Wrong usage or configuration, found before the first event.
  class SLUICE_API ConfigError : public Error {
   public:
    using Error::Error;
  };

  /// A device call failed, or the device faulted.
  class SLUICE_API DeviceError : public Error {
   public:
    using Error::Error;
  };

  /// An allocation failed. The device is still usable.
  class SLUICE_API OutOfMemory : public Error {
   public:
    using Error::Error;
  };
}  // namespace sluice
