#pragma once

// The core of the hip back end has mapped CUDA's names to HIP's by now.
#ifndef SLUICE_HIP_RUNTIME
#include <cuda_runtime_api.h>
#endif

#include "HeterogeneousCore/Utilities/interface/Export.h"

namespace sluice::detail {
  [[noreturn]] SLUICE_API void throw_cuda_error(cudaError_t status, char const* call, char const* file, int line);

  inline void check_cuda_status(cudaError_t status, char const* call, char const* file, int line) {
    if (status != cudaSuccess) throw_cuda_error(status, call, file, line);
  }
}  // namespace sluice::detail

/// Throws `OutOfMemory` or `DeviceError`, naming the call and its place, unless the CUDA call succeeds.
#define cuda_check(...) ::sluice::detail::check_cuda_status((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
