#include "HeterogeneousCore/Device/src/cuda/CudaStream.h"

#include <array>

#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"

namespace sluice::detail {
  CudaEvent::CudaEvent() { cuda_check(cudaEventCreateWithFlags(&handle_, cudaEventDisableTiming)); }

  bool CudaEvent::done() {
    RelaxedCapture const relaxed(runtime_backend);
    auto const status = cudaEventQuery(handle_);
    if (status == cudaErrorNotReady) return false;
    check_cuda_status(status, "cudaEventQuery", __FILE__, __LINE__);
    return true;
  }

  void CudaEvent::wait() {
    RelaxedCapture const relaxed(runtime_backend);
    cuda_check(cudaEventSynchronize(handle_));
  }

  void CudaStream::copy(void* to, void const* from, std::size_t bytes) {
    DeviceGuard const guard(device);
    cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle_));
  }

  void CudaStream::launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) {
    DeviceGuard const guard(device);
    std::array arguments{static_cast<void*>(const_cast<Grid*>(&grid)), const_cast<void*>(first_row)};
    if (kernel.device_kernel) return launch_runtime_kernel(kernel.device_kernel, grid, arguments.data(), handle_);
    auto const* const entry = kernel.device_entry(grid.bounds_fault != nullptr);
    // With what its reductions take, a kernel may pass the 48 KiB that it gets unasked. Lanes share the setting, so it
    // is the same for all launches. AMD's cards give all that they have unasked.
    if (runtime_backend == Backend::cuda && grid.shared_bytes > 0) {
      cuda_check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, 48 << 10));
    }
    cuda_check(cudaLaunchKernel(entry, grid.blocks, block_threads, arguments.data(), grid.shared_bytes, handle_));
  }

  void CudaStream::native(NativeCall const& call) {
    DeviceGuard const guard(device);
    (call.*runtime_form)(handle_);
    // A <<<>>> launch reports its failure nowhere else.
    cuda_check(cudaGetLastError());
  }

  void CudaStream::call_on_host(std::function<void()> call) {
    DeviceGuard const guard(device);
    auto kept = std::make_unique<std::function<void()>>(std::move(call));
    auto const run = [](RuntimeStream, cudaError_t status, void* given) {
      std::unique_ptr<std::function<void()>> const owned(static_cast<std::function<void()>*>(given));
      if (status == cudaSuccess) (*owned)();
    };
    cuda_check(cudaStreamAddCallback(handle_, run, kept.get(), 0));
    static_cast<void>(kept.release());  // NOLINT(bugprone-unused-return-value): `run` owns it now
  }

  void CudaStream::record(EventImpl& event) {
    DeviceGuard const guard(device);
    cuda_check(cudaEventRecord(static_cast<CudaEvent&>(event).handle(), handle_));
  }

  void CudaStream::wait_for(EventImpl& event) {
    auto const* const cuda_event = dynamic_cast<CudaEvent*>(&event);
    if (!cuda_event) return event.wait();
    DeviceGuard const guard(device);
    cuda_check(cudaStreamWaitEvent(handle_, cuda_event->handle(), 0));
  }

  void CudaStream::wait() {
    DeviceGuard const guard(device);
    cuda_check(cudaStreamSynchronize(handle_));
  }
}  // namespace sluice::detail
