#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice {
  enum class Backend {
    cpu,       ///< Runs each command at once, on the host.
    cuda,      ///< NVIDIA GPUs.
    emulated,  ///< Pretend devices, asynchronous and with their own memory, for finding GPU bugs without a GPU.
    hip,       ///< AMD GPUs.
    sycl       ///< Intel GPUs, and other devices of a SYCL runtime.
  };

  inline constexpr std::array all_backends{Backend::cpu, Backend::cuda, Backend::hip, Backend::sycl, Backend::emulated};

  SLUICE_API std::string_view name_of(Backend backend);
  SLUICE_API std::optional<Backend> backend_named(std::string_view name);

  /// The one of `cuda`, `hip` and `sycl` that this build compiles kernels for; `cuda` in a build that has none.
  SLUICE_API Backend gpu_backend();

  /// What the devices of a back end can do. Code asks for one of these, and not for the back end's name.
  struct Capabilities {
    /// Commands run at once, on the host's threads and in its memory, and a team is one thread.
    bool is_host = false;
    /// Kernels come from a device compiler. The device's memory is out of the host's reach.
    bool runs_device_code = false;
    /// It knows all of its memory, poisons what is unwritten, and refuses pointers to any other.
    bool checks_memory = false;
    /// Streams and memory are CUDA's, so NVIDIA's libraries and CUDA's array protocols can work with them.
    bool has_cuda_streams = false;
    /// One call can give a stream a series of kernels again.
    bool has_graphs = false;
    /// A kernel can read the time. Otherwise a profile has the host read it between kernels.
    bool has_kernel_clock = false;
    /// A job that names no back end may run on it.
    bool is_automatic = false;
  };

  constexpr Capabilities capabilities_of(Backend backend) {
    switch (backend) {
      case Backend::cpu:
        return {.is_host = true, .has_kernel_clock = true, .is_automatic = true};
      case Backend::cuda:
        return {.runs_device_code = true,
                .has_cuda_streams = true,
                .has_graphs = true,
                .has_kernel_clock = true,
                .is_automatic = true};
      case Backend::emulated:
        return {.checks_memory = true, .has_graphs = true, .has_kernel_clock = true};
      case Backend::hip:
      case Backend::sycl:
        // HIP has graphs, but is reported to leak memory for each change of a graph's arguments.
        return {.runs_device_code = true};
    }
    return {};
  }

  /// What its users should know before they trust it; empty for most.
  SLUICE_API std::string_view caveat_of(Backend backend);
}  // namespace sluice
