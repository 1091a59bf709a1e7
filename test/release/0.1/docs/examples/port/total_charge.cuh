// The experiment's kernel, as it was before the port.

#pragma once

#include <cstdint>

__global__ void total_charge(int const* charge, int size, std::int64_t* total) {
  __shared__ std::int64_t partial[256];
  partial[threadIdx.x] = 0;
  for (int i = threadIdx.x; i < size; i += 256) partial[threadIdx.x] += charge[i];
  __syncthreads();
  for (int half = 128; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) *total = partial[0];
}
