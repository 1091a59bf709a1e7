#include "HeterogeneousCore/Device/interface/detail/Interop.h"

#include <cstring>
#include <map>
#include <mutex>

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/CudaCheck.h"
#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Device/src/cuda/Runtime.h"
#include "HeterogeneousCore/Device/src/cuda/driver/Driver.h"

namespace sluice::detail {
  namespace {
    std::shared_ptr<void> owning(cudaEvent_t event) {
      return {event, [](cudaEvent_t owned) {
                RelaxedCapture const relaxed(Backend::cuda);
                cudaEventDestroy(owned);
              }};
    }

    /// Null if the current device is full.
    void* allocate_one_byte() {
      void* data = nullptr;
      if (cudaMalloc(&data, 1) == cudaSuccess) return data;
      static_cast<void>(cudaGetLastError());
      return nullptr;
    }

    /// The driver cuts small allocations from a shared page. One that stays saves mapping that page anew for each.
    void keep_a_page_mapped(Device device) {
      static std::mutex mutex;
      static auto* const kept = new std::map<int, void*>;
      std::scoped_lock const lock(mutex);
      if (auto& data = (*kept)[device.index()]; !data) data = allocate_one_byte();
    }

    template <class Handle>
    std::string to_bytes(Handle const& handle) {
      return {reinterpret_cast<char const*>(&handle), sizeof handle};
    }

    template <class Handle>
    Handle from_bytes(std::string const& bytes) {
      Handle handle{};
      if (bytes.size() != sizeof handle) throw Error("a CUDA handle has {} bytes, not {}", sizeof handle, bytes.size());
      std::memcpy(&handle, bytes.data(), sizeof handle);
      return handle;
    }
  }  // namespace

  std::optional<Device> gpu_of(void const* address) {
    if (device_count(Backend::cuda) == 0) return std::nullopt;
    cudaPointerAttributes attributes{};
    cuda_check(cudaPointerGetAttributes(&attributes, address));
    if (attributes.type == cudaMemoryTypeUnregistered) return std::nullopt;
    return Device(Backend::cuda, attributes.device);
  }

  void wait_for_gpu(Device device) {
    ContextGuard const guard(device);
    // cudaDeviceSynchronize ruins the capture of a graph on any thread, in every mode. cudaFree waits for the same
    // work, and the guard's relaxed mode allows it.
    keep_a_page_mapped(device);
    void* const data = allocate_one_byte();
    cuda_check(data ? cudaFree(data) : cudaDeviceSynchronize());
  }

  std::shared_ptr<void> record_cuda_event(Stream const& stream, bool for_other_processes) {
    ContextGuard const guard(stream.device());
    cudaEvent_t event = nullptr;
    cuda_check(
        cudaEventCreateWithFlags(&event, cudaEventDisableTiming | (for_other_processes ? cudaEventInterprocess : 0)));
    auto owner = owning(event);
    cuda_check(cudaEventRecord(event, stream.cuda_handle()));
    return owner;
  }

  void wait_for_cuda_event(Stream const& stream, void* event) {
    ContextGuard const guard(stream.device());
    cuda_check(cudaStreamWaitEvent(stream.cuda_handle(), static_cast<cudaEvent_t>(event)));
  }

  IpcHandles export_to_processes(Device device, void const* address, void* event) {
    ContextGuard const guard(device);
    CUdeviceptr base = 0;
    SLUICE_CALL_DRIVER(cuMemGetAddressRange, &base, nullptr, reinterpret_cast<CUdeviceptr>(address));
    cudaIpcMemHandle_t memory{};
    cudaIpcEventHandle_t ready{};
    try {
      cuda_check(cudaIpcGetMemHandle(&memory, reinterpret_cast<void*>(base)));
    } catch (DeviceError const& error) {
      throw Error("only memory from cudaMalloc, or a pool over it, can be shared, so copy it first; {}", error.what());
    }
    cuda_check(cudaIpcGetEventHandle(&ready, static_cast<cudaEvent_t>(event)));
    return {to_bytes(memory), to_bytes(ready), reinterpret_cast<CUdeviceptr>(address) - base};
  }

  OpenedMemory open_from_process(Stream const& stream, IpcHandles const& handles) {
    ContextGuard const guard(stream.device());
    void* base = nullptr;
    cuda_check(
        cudaIpcOpenMemHandle(&base, from_bytes<cudaIpcMemHandle_t>(handles.memory), cudaIpcMemLazyEnablePeerAccess));
    std::shared_ptr<void> const allocation(base, [device = stream.device()](void* opened) {
      try {
        ContextGuard const inner(device);
        cuda_check(cudaIpcCloseMemHandle(opened));
      } catch (Error const&) {  // NOLINT(bugprone-empty-catch): only a faulted device refuses, and waits report that
      }
    });
    cudaEvent_t event = nullptr;
    cuda_check(cudaIpcOpenEventHandle(&event, from_bytes<cudaIpcEventHandle_t>(handles.event)));
    auto const ready = owning(event);
    cuda_check(cudaStreamWaitEvent(stream.cuda_handle(), event));
    // The event stays open for as long as the memory, so the wait can still be pending.
    auto const both = std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<void>>>(allocation, ready);
    return {{both, base}, bytes_to_end_of_allocation(base)};
  }
}  // namespace sluice::detail
