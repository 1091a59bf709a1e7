#include "HeterogeneousCore/Device/src/cuda/Probe.h"

#include "HeterogeneousCore/Device/src/cuda/Runtime.h"

namespace sluice::detail {
  namespace {
    __global__ void probe() {}
  }  // namespace

  void probe_current_device() {
    cudaFuncAttributes attributes{};
    cuda_check(cudaFuncGetAttributes(&attributes, reinterpret_cast<void const*>(&probe)));
  }
}  // namespace sluice::detail
