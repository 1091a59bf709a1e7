#pragma once

#include <vector>

#include "HeterogeneousCore/Device/interface/Device.h"
#include "HeterogeneousCore/Device/interface/Emulated.h"
#include "HeterogeneousCore/Device/interface/NativeCall.h"
#include "test/support/Catch.h"

namespace sluice::test {
  /// Those whose commands run later than they are given.
  inline std::vector<Backend> asynchronous_backends() {
    if (device_count(gpu_backend()) == 0) return {Backend::emulated};
    return {Backend::emulated, gpu_backend()};
  }

  inline std::vector<Backend> available_backends() {
    auto backends = asynchronous_backends();
    backends.push_back(Backend::cpu);
    return backends;
  }

  inline bool is_gpu(Backend backend) { return capabilities_of(backend).runs_device_code; }

  /// A native call that runs host code on every back end.
  inline NativeCall everywhere(std::function<void()> const& call) {
    return {[=](cudaStream_t) { call(); }, call, [=](hipStream_t) { call(); }, [=](SyclQueue&) { call(); }};
  }

  /// Sets the emulated back end's options for one scope.
  struct EmulatedOptions {
    explicit EmulatedOptions(emulated::Options const& options) { emulated::configure(options); }
    ~EmulatedOptions() { emulated::configure({}); }
  };
}  // namespace sluice::test

/// Declares `backend`, and runs the rest of the test once for each.
#define FOR_EACH_OF(backends)                          \
  auto const backend = GENERATE(from_range(backends)); \
  INFO("on " << ::sluice::name_of(backend))
#define SKIP_WITHOUT_GPU                                      \
  if (::sluice::device_count(::sluice::Backend::cuda) == 0) { \
    WARN("skipped: no GPU");                                  \
    return;                                                   \
  }
#define FOR_EACH_BACKEND FOR_EACH_OF(::sluice::test::available_backends())
