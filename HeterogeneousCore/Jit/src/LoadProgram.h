#pragma once

#include <memory>
#include <string>

#include "HeterogeneousCore/Jit/src/Program.h"

namespace sluice::detail {
  /// Makes a shared object or a cubin ready to launch. It is unloaded when the last pointer to it goes.
  std::shared_ptr<KernelInfo const> load_program(Program const& program, std::string const& binary, Device device);
}  // namespace sluice::detail
