#include "HeterogeneousCore/Device/src/cuda/CudaStream.h"

#include <array>

#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"

namespace sluice::detail {
  CudaEvent::CudaEvent() { cuda_check(cudaEventCreateWithFlags(&handle_, cudaEventDisableTiming)); }

  bool CudaEvent::done() {
    RelaxedCapture const relaxed(Backend::cuda);
    auto const status = cudaEventQuery(handle_);
    if (status == cudaErrorNotReady) return false;
    check_cuda_status(status, "cudaEventQuery", __FILE__, __LINE__);
    return true;
  }

  void CudaEvent::wait() {
    RelaxedCapture const relaxed(Backend::cuda);
    cuda_check(cudaEventSynchronize(handle_));
  }

  void CudaStream::copy(void* to, void const* from, std::size_t bytes) {
    DeviceGuard const guard(device);
    cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle_));
  }

  void CudaStream::launch(KernelInfo const& kernel, Grid const& grid, void const* first_row) {
    DeviceGuard const guard(device);
    std::array arguments{static_cast<void*>(const_cast<Grid*>(&grid)), const_cast<void*>(first_row)};
    auto const* const entry = kernel.cuda_kernel ? kernel.cuda_kernel : kernel.cuda_entry(grid.bounds_fault != nullptr);
    // With what its reductions take, a kernel may pass the 48 KiB that it gets unasked. Lanes share the setting, so it
    // is the same for all launches.
    if (grid.shared_bytes > 0) {
      cuda_check(cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, 48 << 10));
    }
    cuda_check(cudaLaunchKernel(entry, grid.blocks, block_threads, arguments.data(), grid.shared_bytes, handle_));
  }

  void CudaStream::native(NativeCall const& call) {
    DeviceGuard const guard(device);
    call.on_cuda(handle_);
    // A <<<>>> launch reports its failure nowhere else.
    cuda_check(cudaGetLastError());
  }

  void CudaStream::record(EventImpl& event) {
    DeviceGuard const guard(device);
    cuda_check(cudaEventRecord(static_cast<CudaEvent&>(event).handle(), handle_));
  }

  void CudaStream::wait_for(EventImpl& event) {
    auto const* const cuda_event = dynamic_cast<CudaEvent*>(&event);
    if (!cuda_event) return event.wait();
    DeviceGuard const guard(device);
    cuda_check(cudaStreamWaitEvent(handle_, cuda_event->handle()));
  }

  void CudaStream::wait() {
    DeviceGuard const guard(device);
    cuda_check(cudaStreamSynchronize(handle_));
  }

  std::pair<std::shared_ptr<StreamImpl>, std::uint64_t> borrow_cuda_stream(Device device, cudaStream_t stream) {
    // What the default streams stand for depends on the current device.
    DeviceGuard const guard(device);
    unsigned long long id = 0;
    cuda_check(cudaStreamGetId(stream, &id));
    return {std::make_shared<CudaStream>(device, stream), id};
  }
}  // namespace sluice::detail
