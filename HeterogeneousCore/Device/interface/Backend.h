#pragma once

#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  enum class Backend {
    cpu,      ///< Runs each command at once, on the host.
    cuda,     ///< NVIDIA GPUs.
    emulated  ///< Pretend devices, asynchronous and with their own memory, for finding GPU bugs without a GPU.
  };

  SLUICE_API std::string_view name_of(Backend backend);
}  // namespace sluice
