#include "HeterogeneousCore/Device/src/cuda/CudaStream.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  CudaRuntime cuda_runtime() { return {CUDART_VERSION / 1000, reinterpret_cast<void const*>(&cudaGetLastError)}; }

  std::string architecture_of(cudaDeviceProp const& gpu) { return fmt::format("sm_{}{}", gpu.major, gpu.minor); }

  std::string explain_no_devices(cudaError_t status) {
    if (status != cudaErrorInsufficientDriver) return cudaGetErrorString(status);
    return fmt::format("no NVIDIA driver, or one too old for CUDA {}", CUDART_VERSION / 1000);
  }

  std::pair<std::shared_ptr<StreamImpl>, std::uint64_t> borrow_cuda_stream(Device device, cudaStream_t stream) {
    // What the default streams stand for depends on the current device.
    DeviceGuard const guard(device);
    unsigned long long id = 0;
    cuda_check(cudaStreamGetId(stream, &id));
    return {std::make_shared<CudaStream>(device, stream), id};
  }
}  // namespace sluice::detail
