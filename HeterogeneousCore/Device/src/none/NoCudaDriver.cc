// Stands in for cuda/driver in a build without CUDA.

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/detail/Interop.h"
#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    [[noreturn]] void throw_no_cuda() { throw DeviceError("{}", why_unavailable(Backend::cuda)); }
  }  // namespace

  std::pair<std::shared_ptr<StreamImpl>, std::uint64_t> borrow_cuda_stream(Device, cudaStream_t) { throw_no_cuda(); }

  CudaRuntime cuda_runtime() { return {}; }
  std::optional<Device> gpu_of(void const*) { return std::nullopt; }
  void wait_for_gpu(Device) { throw_no_cuda(); }
  std::shared_ptr<void> record_cuda_event(Stream const&, bool) { throw_no_cuda(); }
  void wait_for_cuda_event(Stream const&, void*) { throw_no_cuda(); }
  IpcHandles export_to_processes(Device, void const*, void*) { throw_no_cuda(); }
  OpenedMemory open_from_process(Stream const&, IpcHandles const&) { throw_no_cuda(); }
}  // namespace sluice::detail

namespace sluice {
  std::uint64_t primary_context(Device) { return 0; }
  ContextGuard::ContextGuard(Device) {}
  ContextGuard::~ContextGuard() = default;
}  // namespace sluice
