#pragma once

#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Device/src/cuda/Runtime.h"

namespace sluice::detail {
  /// Belongs to the device that is current when it is made, and lives in that device's cache for good.
  class CudaEvent final : public EventImpl {
   public:
    CudaEvent();
    bool done() override;
    void wait() override;
    cudaEvent_t handle() const { return handle_; }

   private:
    cudaEvent_t handle_ = nullptr;
  };

  /// Does not own its handle: that is the user's, or lives in the device's cache for good.
  class CudaStream final : public StreamImpl {
   public:
    CudaStream(Device owner, RuntimeStream handle) : StreamImpl(owner), handle_(handle) {}

    void copy(void* to, void const* from, std::size_t bytes) override;
    void launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) override;
    void native(NativeCall const& call) override;
    void call_on_host(std::function<void()> call) override;
    void record(EventImpl& event) override;
    void wait_for(EventImpl& event) override;
    void wait() override;
    RuntimeStream handle() const { return handle_; }
    cudaStream_t cuda_handle() const override {
      return capabilities_of(runtime_backend).has_cuda_streams ? reinterpret_cast<cudaStream_t>(handle_) : nullptr;
    }

   private:
    RuntimeStream handle_;
  };

  inline RuntimeStream handle_of(StreamImpl const& stream) { return static_cast<CudaStream const&>(stream).handle(); }
}  // namespace sluice::detail
