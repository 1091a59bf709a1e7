#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace sluice {
  /// What a device sets aside for kernels. A value that is left out stands for no change, or for no such limit.
  struct DeviceLimits {
    std::optional<std::size_t> stack_bytes = std::nullopt;   ///< Of each thread.
    std::optional<std::size_t> heap_bytes = std::nullopt;    ///< For `malloc` and `new` in kernels.
    std::optional<std::size_t> printf_bytes = std::nullopt;  ///< For output that the host has not yet printed.

    bool operator==(DeviceLimits const&) const = default;
  };

  /// On `cpu` a multiprocessor is a usable thread, and an emulated device has one. It runs a block at a time, alone.
  struct DeviceProperties {
    std::string name;
    std::size_t memory_bytes = 0;
    int multiprocessors = 1;
    int threads_per_multiprocessor = 1;
    int threads_per_block = 1;
    int warp_size = 1;

    // Only a GPU has these; elsewhere they are 0 or empty.
    std::string architecture = {};  ///< What its code is compiled for, such as "sm_90" or "gfx942".
    int compute_capability = 0;     ///< Of an NVIDIA GPU: 90 for 9.0.
    std::size_t shared_bytes_per_block = 0;
    std::size_t shared_bytes_per_multiprocessor = 0;
    std::size_t l2_cache_bytes = 0;
    std::string bus_id = {};

    DeviceLimits limits = {};
  };
}  // namespace sluice
