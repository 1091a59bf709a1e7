// One fault for each tool of compute-sanitizer. The program itself always succeeds, so only a finding can fail it.

#include <cstdio>
#include <string_view>

namespace {
  constexpr int threads = 64;

  __global__ void write_past_the_end(int* cells) { cells[threadIdx.x + 1] = 1; }

  __global__ void read_unwritten(int* cells) { cells[threadIdx.x] += 1; }

  __global__ void sync_outside_the_mask(int* cells) {
    cells[threadIdx.x] = 1;
    __syncwarp(1);
    cells[threadIdx.x] += cells[0];
  }

  __global__ void share_without_a_barrier(int* cells) {
    __shared__ int shared[threads];
    shared[threadIdx.x] = static_cast<int>(threadIdx.x);
    cells[threadIdx.x] = shared[threads - 1 - threadIdx.x];
  }
}  // namespace

int main(int argc, char** argv) {
  std::string_view const tool = argc == 2 ? argv[1] : "";
  auto* const kernel = tool == "memcheck"    ? write_past_the_end
                       : tool == "initcheck" ? read_unwritten
                       : tool == "synccheck" ? sync_outside_the_mask
                       : tool == "racecheck" ? share_without_a_barrier
                                             : nullptr;
  int* cells = nullptr;
  if (!kernel || cudaMalloc(&cells, threads * sizeof(int)) != cudaSuccess) {
    std::fputs("usage, on a GPU: broken_kernels memcheck|initcheck|synccheck|racecheck\n", stderr);
    return 2;
  }
  kernel<<<1, threads>>>(cells);
  cudaDeviceSynchronize();
  cudaFree(cells);
}
