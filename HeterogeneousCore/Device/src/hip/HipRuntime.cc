// What HIP does otherwise than CUDA. The rest of the back end is the folder cuda.

#include <map>
#include <mutex>

#include "HeterogeneousCore/Device/interface/detail/KernelInfo.h"
#include "HeterogeneousCore/Device/src/cuda/Runtime.h"
#include "HeterogeneousCore/Utilities/interface/Error.h"

namespace sluice::detail {
  namespace {
    /// A module of HIP belongs to one device, so each device loads its own when it first runs the kernel.
    class HipKernel {
     public:
      HipKernel(std::string binary, std::string name) : binary_(std::move(binary)), name_(std::move(name)) {}
      HipKernel(HipKernel const&) = delete;
      HipKernel& operator=(HipKernel const&) = delete;
      ~HipKernel() {
        for (auto const& [device, loaded] : loaded_) {
          if (loaded.module) static_cast<void>(hipModuleUnload(loaded.module));
        }
      }

      hipFunction_t on_current_device() const {
        int device = 0;
        cuda_check(hipGetDevice(&device));
        std::scoped_lock const lock(mutex_);
        auto& [module, function] = loaded_[device];
        if (!module) cuda_check(hipModuleLoadData(&module, binary_.data()));
        if (!function) cuda_check(hipModuleGetFunction(&function, module, name_.c_str()));
        return function;
      }

     private:
      struct Loaded {
        hipModule_t module = nullptr;
        hipFunction_t function = nullptr;
      };

      std::string binary_;
      std::string name_;
      mutable std::mutex mutex_;
      mutable std::map<int, Loaded> loaded_;
    };
  }  // namespace

  std::string architecture_of(hipDeviceProp_t const& gpu) {
    // Without its features, as in "gfx90a:sramecc+:xnack-", the code serves any setting of them.
    std::string const name = gpu.gcnArchName;
    return name.substr(0, name.find(':'));
  }

  std::string explain_no_devices(hipError_t status) {
    return fmt::format("no AMD driver or GPU ({})", hipGetErrorName(status));
  }

  // As on `cpu`, a configuration that sets them for another device still runs.
  void set_device_limits(Device, DeviceLimits const&) {}
  DeviceLimits limits_of_current_device() { return {}; }

  std::size_t bytes_to_end_of_allocation(void const* data) {
    void* start = nullptr;
    std::size_t size = 0;
    if (hipMemGetAddressRange(&start, &size, const_cast<void*>(data)) != hipSuccess) {
      static_cast<void>(hipGetLastError());
      return 0;
    }
    auto const offset = reinterpret_cast<std::uintptr_t>(data) - reinterpret_cast<std::uintptr_t>(start);
    return offset < size ? size - offset : 0;
  }

  std::shared_ptr<void const> load_runtime_kernel(Device device, std::string const& binary, char const* name) {
    DeviceGuard const guard(device);
    auto kernel = std::make_shared<HipKernel const>(binary, name);
    kernel->on_current_device();
    return kernel;
  }

  void launch_runtime_kernel(void const* kernel, Grid const& grid, void** arguments, hipStream_t stream) {
    cuda_check(hipModuleLaunchKernel(static_cast<HipKernel const*>(kernel)->on_current_device(), grid.blocks, 1, 1,
                                     block_threads, 1, 1, 0, stream, arguments, nullptr));
  }
}  // namespace sluice::detail
