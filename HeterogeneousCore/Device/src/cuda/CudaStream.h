#pragma once

#include "HeterogeneousCore/Device/interface/CudaCheck.h"
#include "HeterogeneousCore/Device/src/BackendImpl.h"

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
    CudaStream(Device owner, cudaStream_t handle) : StreamImpl(owner), handle_(handle) {}

    void copy(void* to, void const* from, std::size_t bytes) override;
    void launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) override;
    void native(NativeCall const& call) override;
    void record(EventImpl& event) override;
    void wait_for(EventImpl& event) override;
    void wait() override;
    cudaStream_t cuda_handle() const override { return handle_; }

   private:
    cudaStream_t handle_;
  };
}  // namespace sluice::detail
