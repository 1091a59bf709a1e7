#pragma once

#include <memory>
#include <optional>

#include "HeterogeneousCore/Jit/src/Compiler.h"

namespace sluice::detail {
  struct CacheAnswer {
    std::shared_ptr<KernelInfo const> kernel;
    bool was_compiled;
  };

  /// Looks in memory, then on disk, and then compiles. Loads it too if there is a device.
  CacheAnswer cached_program(Program const& program, Compiler const& compiler, std::optional<Device> device);
}  // namespace sluice::detail
