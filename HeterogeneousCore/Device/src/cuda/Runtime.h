#pragma once

// This folder is the source of two back ends. For `hip`, a map gives each of CUDA's names the meaning of HIP's, and the
// folder hip takes the place of the folder driver.

#include <cstddef>
#include <memory>
#include <string>

#include "HeterogeneousCore/Device/interface/Stream.h"

#ifdef SLUICE_HIP_RUNTIME
#include "HeterogeneousCore/Device/src/hip/Names.h"
#else
#include "HeterogeneousCore/Device/interface/CudaCheck.h"

namespace sluice::detail {
  inline constexpr Backend runtime_backend = Backend::cuda;
  using RuntimeStream = cudaStream_t;
  inline constexpr auto runtime_form = &NativeCall::on_cuda;
}  // namespace sluice::detail
#endif

// What the two runtimes do in ways of their own.
namespace sluice::detail {
  std::string architecture_of(cudaDeviceProp const& gpu);

  /// Why the runtime cannot count the devices.
  std::string explain_no_devices(cudaError_t status);

  void set_device_limits(Device device, DeviceLimits const& limits);
  DeviceLimits limits_of_current_device();

  /// For any device or pinned memory, whoever allocated it; 0 for memory that the driver does not know.
  std::size_t bytes_to_end_of_allocation(void const* data);

  /// A kernel of a binary that was compiled at run time, and its launch.
  std::shared_ptr<void const> load_runtime_kernel(Device device, std::string const& binary, char const* name);
  void launch_runtime_kernel(void const* kernel, Grid const& grid, void** arguments, RuntimeStream stream);
}  // namespace sluice::detail
