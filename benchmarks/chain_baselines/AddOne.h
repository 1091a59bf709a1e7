#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace baselines {
  // Enqueues one kernel, out[i] = in[i] + 1, over `events` adjacent events.
  cudaError_t launch_add_one(float const* in, float* out, std::size_t events, cudaStream_t stream);
}  // namespace baselines
