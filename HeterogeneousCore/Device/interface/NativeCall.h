#pragma once

#include <functional>

// The runtimes' own declarations, repeated so that code which names a stream compiles without their toolkits too.
using cudaStream_t = struct CUstream_st*;
using hipStream_t = struct ihipStream_t*;

namespace sluice {
  /// A `sycl::queue`, once SyclQueue.h is included.
  struct SyclQueue;

  /// A call that Sluice does not look into, in a form for each back end that is to run it.
  struct NativeCall {
    std::function<void(cudaStream_t)> on_cuda = {};
    /// For `cpu` and `emulated`, and for a `sycl` device that is the host's processor.
    std::function<void()> on_host = {};
    std::function<void(hipStream_t)> on_hip = {};
    std::function<void(SyclQueue&)> on_sycl = {};
  };
}  // namespace sluice
