#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"
#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Device/src/cuda/Runtime.h"
#include "HeterogeneousCore/Device/src/cuda/driver/Driver.h"

namespace sluice::detail {
  std::shared_ptr<void const> load_runtime_kernel(Device device, std::string const& cubin, char const* name) {
    ContextGuard const guard(device);
    CUlibrary library = nullptr;
    SLUICE_CALL_DRIVER(cuLibraryLoadData, &library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0);
    auto const unload = SLUICE_DRIVER_FUNCTION(cuLibraryUnload);
    std::shared_ptr<void> const owner(library, [unload](CUlibrary loaded) {
      RelaxedCapture const relaxed(Backend::cuda);
      unload(loaded);
    });
    CUkernel kernel = nullptr;
    SLUICE_CALL_DRIVER(cuLibraryGetKernel, &kernel, library, name);
    return {owner, kernel};
  }

  void launch_runtime_kernel(void const* kernel, Grid const& grid, void** arguments, RuntimeStream stream) {
    cuda_check(cudaLaunchKernel(kernel, grid.blocks, block_threads, arguments, 0, stream));
  }
}  // namespace sluice::detail
