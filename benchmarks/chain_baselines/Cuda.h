#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdio>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>

namespace baselines {
  inline void cuda_check(cudaError_t status, std::source_location place = std::source_location::current()) {
    if (status != cudaSuccess) {
      throw std::runtime_error(std::string(place.file_name()) + ":" + std::to_string(place.line()) + ": " +
                               cudaGetErrorString(status));
    }
  }

  template <auto Release>
  struct Releaser {
    template <typename Resource>
    void operator()(Resource* resource) const noexcept {
      if (cudaError_t const status = Release(resource); status != cudaSuccess) {
        static_cast<void>(std::fprintf(stderr, "releasing a CUDA resource: %s\n", cudaGetErrorString(status)));
      }
    }
  };

  using DeviceFloats = std::unique_ptr<float, Releaser<cudaFree>>;
  using PinnedFloats = std::unique_ptr<float, Releaser<cudaFreeHost>>;
  using Stream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
  using Graph = std::unique_ptr<CUgraph_st, Releaser<cudaGraphDestroy>>;
  using ExecutableGraph = std::unique_ptr<CUgraphExec_st, Releaser<cudaGraphExecDestroy>>;

  inline DeviceFloats allocate_device(std::size_t count) {
    void* memory = nullptr;
    cuda_check(cudaMalloc(&memory, count * sizeof(float)));
    return DeviceFloats(static_cast<float*>(memory));
  }

  inline PinnedFloats allocate_pinned(std::size_t count) {
    void* memory = nullptr;
    cuda_check(cudaMallocHost(&memory, count * sizeof(float)));
    return PinnedFloats(static_cast<float*>(memory));
  }

  inline Stream make_stream() {
    cudaStream_t stream = nullptr;
    cuda_check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return Stream(stream);
  }

  // Turns the work that `enqueue` puts on the stream into a graph.
  template <typename Enqueue>
  ExecutableGraph capture(cudaStream_t stream, Enqueue enqueue) {
    cuda_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    enqueue();
    cudaGraph_t captured = nullptr;
    cuda_check(cudaStreamEndCapture(stream, &captured));
    Graph const graph(captured);
    cudaGraphExec_t executable = nullptr;
    cuda_check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0));
    return ExecutableGraph(executable);
  }
}  // namespace baselines
