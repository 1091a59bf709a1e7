// Stands in for the cuda folder in a build without the toolkit.

#include "HeterogeneousCore/Device/interface/Context.h"
#include "HeterogeneousCore/Device/interface/detail/Interop.h"
#include "HeterogeneousCore/Device/interface/detail/RelaxedCapture.h"
#include "HeterogeneousCore/Device/src/BackendImpl.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    constexpr char const* reason = "Sluice was built without the CUDA toolkit";

    class NoCudaBackend final : public BackendImpl {
     public:
      int device_count() const override { return 0; }
      std::string why_unavailable() const override { return reason; }
      DeviceImpl& device(int) override { throw DeviceError("{}", reason); }
      int current() const override { throw DeviceError("{}", reason); }
      void set_current(int) override { throw DeviceError("{}", reason); }
    };
  }  // namespace

  BackendImpl& cuda_backend() {
    static auto* const backend = new NoCudaBackend;
    return *backend;
  }

  std::pair<std::shared_ptr<StreamImpl>, std::uint64_t> borrow_cuda_stream(Device, cudaStream_t) {
    throw DeviceError("{}", reason);
  }

  void RelaxedCapture::enter(Backend) noexcept {}
  void RelaxedCapture::leave(Backend) noexcept {}
  CudaRuntime cuda_runtime() { return {}; }
  std::optional<Device> gpu_of(void const*) { return std::nullopt; }
  void wait_for_gpu(Device) { throw DeviceError("{}", reason); }
  std::shared_ptr<void> record_cuda_event(Stream const&, bool) { throw DeviceError("{}", reason); }
  void wait_for_cuda_event(Stream const&, void*) { throw DeviceError("{}", reason); }
  std::shared_ptr<void const> load_cuda_kernel(Device, std::string const&, char const*) {
    throw DeviceError("{}", reason);
  }
  IpcHandles export_to_processes(Device, void const*, void*) { throw DeviceError("{}", reason); }
  OpenedMemory open_from_process(Stream const&, IpcHandles const&) { throw DeviceError("{}", reason); }
}  // namespace sluice::detail

namespace sluice {
  std::uint64_t primary_context(Device) { return 0; }
  ContextGuard::ContextGuard(Device) {}
  ContextGuard::~ContextGuard() = default;
}  // namespace sluice
