#include "AddOne.h"
#include "Workload.h"

namespace baselines {
  namespace {
    constexpr unsigned threads_per_event = floats_per_event / 4;

    __global__ void add_one(float4 const* __restrict__ in, float4* __restrict__ out) {
      unsigned const i = blockIdx.x * threads_per_event + threadIdx.x;
      float4 const value = in[i];
      out[i] = make_float4(value.x + 1, value.y + 1, value.z + 1, value.w + 1);
    }
  }  // namespace

  cudaError_t launch_add_one(float const* in, float* out, std::size_t events, cudaStream_t stream) {
    add_one<<<static_cast<unsigned>(events), threads_per_event, 0, stream>>>(reinterpret_cast<float4 const*>(in),
                                                                             reinterpret_cast<float4*>(out));
    return cudaGetLastError();
  }
}  // namespace baselines
