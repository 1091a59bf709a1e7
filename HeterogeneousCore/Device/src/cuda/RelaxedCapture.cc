#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"

#include "HeterogeneousCore/Device/src/cuda/Runtime.h"

namespace sluice::detail {
  namespace {
    thread_local int relaxed_scopes = 0;
    /// The mode that the thread is not in: relaxed outside the scopes, and the caller's own inside them.
    thread_local cudaStreamCaptureMode other_capture_mode = cudaStreamCaptureModeRelaxed;
    thread_local bool is_capture_relaxed = false;

    bool exchange_capture_mode() {
      if (cudaThreadExchangeStreamCaptureMode(&other_capture_mode) == cudaSuccess) return true;
      // Only a device that is faulted or absent refuses, and the next call reports that.
      static_cast<void>(cudaGetLastError());
      return false;
    }
  }  // namespace

  void RelaxedCapture::enter(Backend backend) noexcept {
    if (backend != runtime_backend || relaxed_scopes++ > 0) return;
    other_capture_mode = cudaStreamCaptureModeRelaxed;
    is_capture_relaxed = exchange_capture_mode();
  }

  void RelaxedCapture::leave(Backend backend) noexcept {
    if (backend == runtime_backend && --relaxed_scopes == 0 && is_capture_relaxed) exchange_capture_mode();
  }
}  // namespace sluice::detail
