#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Utilities/interface/detail/Unavailable.h"

namespace sluice {
  struct JitCounts {
    std::uint64_t compiled = 0;
    std::uint64_t cached = 0;  ///< Found in memory or on disk.
  };

  /// For a module whose kernels are compiled before the first event.
  struct SLUICE_API CompiledAtRunTime {
    virtual ~CompiledAtRunTime() = default;

    /// Compiles and loads. Modules do so side by side.
    virtual void load_kernels(Device device) = 0;

    /// Only compiles, and touches no device.
    virtual void check_kernels(Backend backend) = 0;

    /// False while a pipeline is checked without the input whose columns the code depends on.
    virtual bool has_code() const { return true; }

    virtual JitCounts jit_counts() const = 0;

    /// The user's code with all that it includes, and without their paths.
    virtual std::string sources() const = 0;
  };
}  // namespace sluice
