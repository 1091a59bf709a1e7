#include "benchmarks/triad_programs/Peers.h"

namespace {
  __global__ void triad(int size, float* a, float const* b, float const* c, float scale) {
    auto const i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) a[i] = b[i] + scale * c[i];
  }
}  // namespace

void triad_with_cuda(int size, float* a, float const* b, float const* c, float scale, cudaStream_t stream, int block) {
  triad<<<(size + block - 1) / block, block, 0, stream>>>(size, a, b, c, scale);
}
